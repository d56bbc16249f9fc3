#include "ga/network/cost.h"

#include <algorithm>
#include <limits>

#include "engine/profiling/work.h"

namespace brood {
namespace {

double work_per_step(const Program& program, bool gpu) {
  const double flops_per_byte = gpu ? 150 : 24;
  const Work work = work_of(program);
  return static_cast<double>(work.flops) + static_cast<double>(work.bytes) * flops_per_byte;
}

}  // namespace

double estimated_cost(const Program& program, const DeviceInfo& device) {
  return work_per_step(program, device.kind != "cpu");
}

double work_per_image(const Architecture& architecture, const Problem& problem) {
  // Fewer of the largest images, so that the batch does not put a usable network past the limit of a tensor.
  constexpr std::int64_t most_pixels = std::int64_t{1} << 25;
  const int batch = static_cast<int>(
      std::clamp<std::int64_t>(most_pixels / problem.image.height / problem.image.width, 1, 128));
  const Target target{.element_bytes = problem.gpu ? 2 : 4, .channel_multiple = problem.gpu ? 8 : 4};
  try {
    return work_per_step(
               compile(architecture,
                       {.image = problem.image, .classes = problem.classes, .batch = batch, .muon_share = 1},
                       target),
               problem.gpu) /
           batch;
  } catch (const OutOfMemory&) {
    return std::numeric_limits<double>::infinity();
  }
}

}  // namespace brood
