#include "apps/comparison.h"
#include "apps/input/options.h"
#include "apps/output/replay_output.h"
#include "apps/output/run_output.h"
#include "apps/output/svm_output.h"

namespace brood {
namespace {

/// Of the run in that folder.
std::pair<std::string, std::string> kind_and_device(const std::filesystem::path& folder) {
  RunStore store(folder);
  return {store.fact("kind"), store.fact("device")};
}

void run(const Arguments& arguments) {
  Resumption request{.folder = arguments.text("DIR")};
  if (arguments.has("--data")) request.data = arguments.text("--data");
  if (arguments.has("--generations")) {
    request.generations =
        parse_settings(with_preset(settings_from_flags(arguments), "quick")).evolution.generations;
  }
  const auto [kind, stored_device] = kind_and_device(request.folder);
  const Hardware hardware = open_hardware(
      arguments.has("--device") ? arguments.text("--device") : stored_device, given_lanes(arguments));
  std::optional<int> replications;
  if (arguments.has("--replications")) {
    if (!is_comparison(kind)) throw BadInput("--replications extends a comparison, and this run is not one");
    replications = arguments.parse("--replications", parse_int, 2, max_replications);
  }
  if (is_comparison(kind)) {
    report_comparison(arguments, request.folder, [&](Reporter& reporter) {
      return resume_comparison(request, replications, hardware, reporter);
    });
  } else if (kind == "svm") {
    report_svm_run(arguments, request.folder,
                   [&](Reporter& reporter) { return resume_svm_run(request, hardware, reporter); });
  } else if (kind == "tabulate") {
    report_tabulation(arguments, request.folder,
                      [&](Reporter& reporter) { return resume_tabulation(request, hardware, reporter); });
  } else if (kind == "replay") {
    report_replay(arguments, request.folder,
                  [&](Reporter& reporter) { return resume_replay(request, reporter); });
  } else {
    report_run(arguments, [&](Reporter& reporter) { return resume_run(request, hardware, reporter); });
  }
}

}  // namespace

Command resume_command() {
  return {"resume",
          "Go on with an interrupted run, or extend a finished search or comparison",
          "brood resume runs/cifar --generations 12",
          {{"DIR", "", "the run's folder", true},
           {"--generations", "N", "the new total of generations [unchanged]"},
           {"--replications", "N", "the new total of a comparison's replications [unchanged]"},
           {"--data", "DATA", "where the data is now, if it has moved [where it was]"},
           {"--device", "NAME", device_option().help + " [as when the run began]"},
           lanes_option()},
          run};
}

}  // namespace brood
