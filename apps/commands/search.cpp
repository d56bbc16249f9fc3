#include "apps/input/options.h"
#include "apps/output/replay_output.h"
#include "apps/output/run_output.h"
#include "apps/output/trace.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const NewRun request{.folder = arguments.text("--out"),
                       .data = arguments.text("DATA"),
                       .settings = given_search_settings(arguments),
                       .device_names = arguments.text("--device")};
  const Hardware hardware = given_hardware(arguments);
  if (is_replay_table(request.data)) {
    return report_replay(arguments, request.folder,
                         [&](Reporter& reporter) { return start_replay(request, hardware, reporter); });
  }
  Trace trace(arguments, hardware.first());
  print(
      trace.finish(summarise_run([&](Reporter& reporter) { return start_run(request, hardware, reporter); })),
      arguments);
}

}  // namespace

Command search_command() {
  return {
      "search", "Evolve networks for a set of images, train the winner, and test it once",
      "brood search cifar-10-batches-bin --out runs/cifar --max-parameters 1M",
      with_settings({searchable_data_option(), out_option(), device_option(), lanes_option(), trace_option()},
                    {Topic::general, Topic::space, Topic::evolution, Topic::training, Topic::evaluation,
                     Topic::final_training}),
      run};
}

}  // namespace brood
