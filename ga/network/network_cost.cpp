#include "ga/network/network_cost.h"

#include <limits>

#include "engine/program/program.h"
#include "kernels/errors.h"

namespace brood {
namespace {

constexpr std::int64_t past_any_limit = std::numeric_limits<std::int64_t>::max();

/// A unit that makes a tensor of this shape from a grey image of the same size.
Unit source_of(ImageShape shape) { return {UnitKind::plain, shape.channels, 1}; }
ImageShape grey(ImageShape shape) { return {1, shape.height, shape.width}; }

}  // namespace

NetworkCost NetworkCosts::of(const Architecture& architecture) {
  NetworkCost total;
  ImageShape shape = image_;
  for (std::size_t index = 0; index <= architecture.units.size(); ++index) {
    const Part& part = index < architecture.units.size() ? unit_part(architecture.units[index], shape)
                                                         : head_part(architecture.flatten, shape);
    if (part.cost.flops == past_any_limit) return part.cost;
    total.parameters += part.cost.parameters;
    total.flops += part.cost.flops;
    shape = part.output;
  }
  return total;
}

const NetworkCosts::Part& NetworkCosts::unit_part(const Unit& unit, ImageShape input) {
  if (const auto known = units_.find({unit, input}); known != units_.end()) return known->second;
  return units_[{unit, input}] = unit.kind == UnitKind::stem
                                     ? compiled_part({{unit, source_of(input)}}, input, 0)
                                     : compiled_part({{source_of(input), unit}}, grey(input), 1);
}

const NetworkCosts::Part& NetworkCosts::head_part(bool flatten, ImageShape input) {
  if (const auto known = heads_.find({flatten, input}); known != heads_.end()) return known->second;
  return heads_[{flatten, input}] = compiled_part({{source_of(input)}, flatten}, grey(input), 1);
}

NetworkCosts::Part NetworkCosts::compiled_part(const Architecture& network, ImageShape image,
                                               std::size_t index) const try {
  const UnitSummary summary =
      compile(network, {.image = image, .classes = classes_, .batch = 2}).summary.at(index);
  return {{summary.parameters, summary.flops}, summary.output};
} catch (const OutOfMemory&) {
  return {{past_any_limit, past_any_limit}};
}

NetworkCost network_cost(const Architecture& architecture, ImageShape image, int classes) {
  return NetworkCosts(image, classes).of(architecture);
}

}  // namespace brood
