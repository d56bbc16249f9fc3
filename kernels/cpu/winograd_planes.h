#pragma once

#include "kernels/cpu/team.h"

namespace brood::cpu::winograd {

/// One matrix for each point of the transform.
template <int Points>
struct PointPlanes {
  Rows first;
  std::ptrdiff_t stride = 0;

  PointPlanes() = default;
  PointPlanes(Workspace& workspace, int rows, int channels)
      : first{nullptr, spread_pitch(channels)}, stride(spread_pitch((rows * first.pitch + 63) / 64 * 64)) {
    first.data = workspace.take(Points * stride);
  }

  Rows operator[](int point) const { return {first.data + point * stride, first.pitch}; }
  /// One row of every plane, as `transform` wants it.
  auto row(int index) const {
    return [across = Rows{first[index], stride}](int point) { return across[point]; };
  }
  void clear() const { std::fill_n(first.data, Points * stride, 0.0F); }
};

}  // namespace brood::cpu::winograd
