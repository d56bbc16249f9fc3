// Work is counted in FLOPs, and a byte of memory traffic as the FLOPs that take as long. Narrow layers are
// bound by traffic and wide ones by arithmetic, so only the sum is roughly proportional to time.
#pragma once

#include "engine/device.h"
#include "engine/program/program.h"

namespace brood {

/// What the sizes of a search depend on, besides its settings.
struct Problem {
  ImageShape image{3, 32, 32};
  int classes = 10;
  int images = 50'000;  ///< of the final training
  bool gpu = false;
  int devices = 1;
};

/// Classifying an image is about this share of the work of training on it.
inline constexpr double forward_share = 1.0 / 3;

/// The work of one training step.
double estimated_cost(const Program& program, const DeviceInfo& device);

/// The work of training on one image; infinite for a network too large to index.
double work_per_image(const Architecture& architecture, const Problem& problem);

}  // namespace brood
