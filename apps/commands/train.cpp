#include "apps/input/options.h"
#include "apps/input/pareto_option.h"
#include "apps/output/run_output.h"

namespace brood {
namespace {

/// There is only one training here, so `epochs` may stand for `final-epochs`.
SettingValues with_final_epochs(SettingValues values) {
  if (values.contains("epochs")) values.try_emplace("final-epochs", values.at("epochs"));
  return values;
}

Architecture given_network(const Arguments& arguments) {
  if (arguments.has("--genome") == arguments.has("--from") ||
      arguments.has("--from") != arguments.has("--member"))
    throw BadInput(
        "give either --genome, or --from with a search's folder and --member with a place on its Pareto "
        "front");
  if (arguments.has("--genome")) return parse_architecture(arguments.text("--genome"));
  RunStore search(arguments.text("--from"));
  const Population front = given_front(arguments, search);
  return parse_architecture(
      front.at(arguments.parse("--member", parse_int, 1, static_cast<int>(front.size())) - 1).genome);
}

void run(const Arguments& arguments) {
  SettingValues settings = with_final_epochs(settings_from_flags(arguments));
  settings.merge(with_final_epochs(settings_from_file(arguments)));
  const NewRun request{.folder = arguments.text("--out"),
                       .data = arguments.text("DATA"),
                       .settings = settings,
                       .genome = given_network(arguments),
                       .device_names = arguments.text("--device")};
  report_run(arguments,
             [&](Reporter& reporter) { return start_run(request, given_hardware(arguments), reporter); });
}

}  // namespace

Command train_command() {
  return {"train", "Train one network as a search trains its winner, and test it once",
          "brood train fashion-mnist --genome B16x1-Pmax-B32x1-Pmax-B64x1 --epochs 5 --out runs/one\n"
          "brood train fashion-mnist --from runs/search --member 2 --time-budget 5m --out runs/small",
          with_settings(
              {data_option(),
               {"--genome", "GENOME", "the network [that of --from and --member]"},
               {"--from", "DIR", "a search, to take the network from its Pareto front [none]"},
               {"--member", "N",
                "the network's place on that front, as `brood history --pareto` numbers them [none]"},
               {"--pareto", "COST", "what that front weighs accuracy against: flops, parameters or latency",
                false, "flops"},
               out_option(),
               device_option()},
              {Topic::general, Topic::training, Topic::final_training}),
          run};
}

}  // namespace brood
