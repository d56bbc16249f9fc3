#include "apps/options.h"
#include "apps/run_output.h"
#include "apps/svm_output.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  Resumption request{.folder = arguments.text("DIR")};
  if (arguments.has("--data")) request.data = arguments.text("--data");
  if (arguments.has("--generations")) {
    request.generations =
        parse_settings(with_preset(settings_from_flags(arguments), "quick")).evolution.generations;
  }
  const std::string stored_device = RunStore(request.folder).fact("device");
  const Hardware hardware = open_hardware(
      arguments.has("--device") ? arguments.text("--device") : stored_device, given_lanes(arguments));
  if (RunStore(request.folder).fact("kind") == "svm") {
    return report_svm_run(arguments, request.folder,
                          [&](Reporter& reporter) { return resume_svm_run(request, hardware, reporter); });
  }
  report_run(arguments, [&](Reporter& reporter) { return resume_run(request, hardware, reporter); });
}

}  // namespace

Command resume_command() {
  return {"resume",
          "Go on with an interrupted search or training, or extend a finished search",
          "brood resume runs/cifar --generations 12",
          {{"DIR", "", "the run's folder", true},
           {"--generations", "N", "the new total of generations [unchanged]"},
           {"--data", "DATA", "where the data is now, if it has moved [where it was]"},
           {"--device", "NAME", device_option().help + " [as when the run began]"},
           lanes_option()},
          run};
}

}  // namespace brood
