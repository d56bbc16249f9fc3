#include <fmt/format.h>

#include "apps/input/options.h"
#include "apps/output/output.h"
#include "engine/device_choice.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const std::unique_ptr<Device> device = open_device(arguments.text("--device"));
  const Stopwatch stopwatch;
  const std::string rules = device->tune();
  const double seconds = stopwatch.seconds();
  const std::string name = device->info().name;
  if (arguments.has("--json"))
    return print({{"device", name}, {"rules", rules}, {"seconds", seconds}}, arguments);
  print_text(rules.empty() ? fmt::format("there is nothing to tune on {}\n", name)
                           : fmt::format("{}\ntuned {} in {:.1f} s\n", rules, name, seconds));
}

}  // namespace

Command tune_command() {
  return {"tune",
          "Time a GPU's rival kernels again, and cache the table that chooses among them",
          "brood tune --device cuda:0",
          {one_device_option()},
          run};
}

}  // namespace brood
