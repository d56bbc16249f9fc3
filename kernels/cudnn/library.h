// cuDNN, as the rest of brood sees it. Tensors are packed NHWC fp16, and products add in fp32.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "kernels/cuda/runtime.h"
#include "kernels/target.h"

namespace brood::cudnn {

/// The graphs that cuDNN has precompiled engines for, with the tensors that each takes.
enum class Pattern : std::uint8_t {
  forward,              ///< x, w → y
  data_gradient,        ///< y, w → dx
  weight_gradient,      ///< x, y → w
  fused_forward,        ///< x, w, and scale and shift if the shape is normalised → y, first_sum, second_sum
  fused_data_gradient,  ///< y, w, x, mean, inverse_deviation, gamma, beta → masked dx, both sums, unused_*
  fused_weight_gradient,  ///< x, scale, shift, y → w
};

/// In a gradient pattern y, and w as an output, are gradients. scale and shift are fp16 per channel, and all
/// that follow are float per channel.
enum class Tensor : std::uint8_t {
  x = 1,
  w,
  y,
  dx,
  scale,
  shift,
  first_sum,
  second_sum,
  mean,
  inverse_deviation,
  gamma,
  beta,
  unused_a,
  unused_b,
  unused_c,
};
using Tensors = std::map<Tensor, void*>;

/// How many of the heuristics' acceptable engines the tuner may choose among.
inline constexpr int engine_choices = 3;
inline constexpr std::int64_t workspace_bytes = std::int64_t{128} << 20;

/// cuDNN's lists of engines. Each is asked only if those before it offer nothing acceptable.
enum class Heuristics : std::uint8_t { fastest, fallback };

/// A handle, a workspace and a cache of plans for one stream and one thread.
class Library {
 public:
  Library(cuda::Stream& stream, Heuristics first);

  /// Enqueues the pattern with its `engine`-th acceptable engine, or the last if there are fewer. The first
  /// call for a shape must not be captured. Throws Unsupported if there is no engine.
  void run(Pattern pattern, const ConvolutionShape& shape, int engine, const Tensors& tensors);
  /// Pools alone, with no moments.
  void pool(char* arena, const Pool& op);
  /// Empties the cache if it has grown large. No captured graph may still use a plan.
  void trim();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace brood::cudnn
