#pragma once

#include <array>
#include <string_view>

#include "kernels/ops.h"

namespace brood {

inline std::string_view name_of(const Op& op) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"augment", "convolve", "join", "pool", "global-pool", "linear", "loss", "linear-backward",
       "global-pool-backward", "pool-backward", "propagate", "convolve-backward", "collect", "orthogonalise",
       "update", "advance"});
  static_assert(names.size() == std::variant_size_v<Op>);
  return names[op.index()];
}

}  // namespace brood
