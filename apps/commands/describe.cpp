#include <fmt/format.h>

#include "apps/input/options.h"
#include "apps/output/output.h"
#include "engine/program/program.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const Architecture architecture = parse_architecture(arguments.text("GENOME"));
  const ProgramOptions options{.image = arguments.parse("--input", parse_image_shape),
                               .classes = given_classes(arguments),
                               .batch = given_batch(arguments)};
  validate(architecture, options.image);
  const Hardware hardware = given_hardware(arguments);
  const Program program = compile(architecture, options, hardware.first().target(Sharing::population));

  Table units{{"unit", "output", "parameters", "flops"}};
  for (std::size_t index = 0; index < program.summary.size(); ++index) {
    const UnitSummary& unit = program.summary[index];
    units.rows.push_back(
        {index < architecture.units.size() ? to_string(architecture.units[index]) : "classifier",
         fmt::format("{}x{}x{}", unit.output.channels, unit.output.height, unit.output.width),
         unit.parameters, unit.flops});
  }
  print({{"genome", to_string(architecture)},
         {"units", units},
         {"parameters", program.trainable_parameters()},
         {"flops", program.flops()},
         {"memory_bytes", program.arena_bytes},
         {"batch", options.batch},
         {"device", hardware.first().info().name}},
        arguments);
}

}  // namespace

Command describe_command() {
  return {"describe",
          "Show a genome's units, sizes, forward FLOPs per image and training memory",
          "brood describe R64x3-Pmax-D12x6c128-Pavg-B128x2 --input 3x32x32 --classes 10",
          {{"GENOME", "", "the network", true},
           input_option(),
           classes_option(),
           {"--batch", "N", "images in a step, for the memory", false, "128"},
           device_option()},
          run};
}

}  // namespace brood
