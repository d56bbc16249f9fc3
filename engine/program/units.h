// Each unit kind turns its input tensor into its output tensor. compile.cpp holds the list of kinds.
#pragma once

#include <span>
#include <string>

#include "engine/program/builder.h"

namespace brood {

struct UnitSite {
  std::string name;             ///< the prefix of its parameters' names
  std::span<const Unit> units;  ///< this unit, then those that follow

  const Unit& unit() const { return units.front(); }
  std::span<const Unit> following() const { return units.subspan(1); }
};

/// What `units` ask of the tensor of `channels` logical channels that they start from.
Demand demand_of(const Builder& builder, std::span<const Unit> units, int channels);

Tensor build_input(Builder& builder, const Architecture& architecture);
/// `build_input` has done a stem's work.
Tensor build_stem(Builder& builder, const UnitSite& site, const Tensor& input);
Tensor build_plain(Builder& builder, const UnitSite& site, const Tensor& input);
Tensor build_residual(Builder& builder, const UnitSite& site, const Tensor& input);
Tensor build_basic(Builder& builder, const UnitSite& site, const Tensor& input);
Tensor build_dense(Builder& builder, const UnitSite& site, const Tensor& input);
Tensor build_pool(Builder& builder, const UnitSite& site, const Tensor& input);
/// Returns the logits.
Offset build_head(Builder& builder, const Tensor& input, bool flatten);

}  // namespace brood
