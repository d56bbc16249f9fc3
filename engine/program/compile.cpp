#include <fmt/format.h>

#include <map>

#include "engine/program/program.h"
#include "engine/program/units.h"

namespace brood {

Program compile(const Architecture& architecture, const ProgramOptions& options, const Target& target) {
  static const std::map<UnitKind, Tensor (*)(Builder&, const UnitSite&, const Tensor&)> unit_kinds{
      {UnitKind::residual, build_residual}, {UnitKind::basic, build_basic},
      {UnitKind::dense, build_dense},       {UnitKind::max_pool, build_pool},
      {UnitKind::average_pool, build_pool}, {UnitKind::plain, build_plain},
      {UnitKind::stem, build_stem},
  };
  validate(architecture, options.image);
  const std::span units(architecture.units);
  Builder builder(options, target);
  Tensor tensor = build_input(builder, architecture);
  for (int index = 0; index < std::ssize(units); ++index) {
    builder.begin_unit(index);
    tensor = unit_kinds.at(units[index].kind)(builder, {fmt::format("units.{}", index), units.subspan(index)},
                                              tensor);
    builder.end_unit({static_cast<int>(tensor.channels.size()), tensor.extent.height, tensor.extent.width});
  }
  builder.begin_unit(-1);
  const Offset logits = build_head(builder, tensor, architecture.flatten);
  builder.end_unit({options.classes, 1, 1});
  return std::move(builder).finish(logits);
}

std::int64_t Program::trainable_parameters() const {
  std::int64_t total = 0;
  for (const UnitSummary& unit : summary) total += unit.parameters;
  return total;
}

std::int64_t Program::flops() const {
  std::int64_t total = 0;
  for (const UnitSummary& unit : summary) total += unit.flops;
  return total;
}

}  // namespace brood
