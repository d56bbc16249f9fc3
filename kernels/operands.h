// What ops read and write: places in one arena, and the lazy forms in which batch norm is applied.
//
// An "element" is the device's activation type: fp16 on a GPU, fp32 on a CPU. Tensors are NHWC, so a
// tensor is a matrix with one row per pixel. Padding channels always hold zeros.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define BROOD_SHARED __host__ __device__ __forceinline__
#else
#define BROOD_SHARED inline
#endif

namespace brood {

/// Bytes from the start of the arena.
using Offset = std::int64_t;
inline constexpr Offset absent = -1;

struct Extent {
  int batch = 0;
  int height = 0;
  int width = 0;

  BROOD_SHARED int rows() const { return batch * height * width; }
  BROOD_SHARED Extent halved() const { return {batch, height / 2, width / 2}; }
};

/// `channels` elements of every row of a buffer whose rows lie `pitch` elements apart.
struct View {
  Offset offset = absent;
  int channels = 0;
  int pitch = 0;

  BROOD_SHARED bool present() const { return offset != absent; }
  BROOD_SHARED bool packed() const { return channels == pitch; }
};

/// Two means over the rows of one channel, in fixed point (formulas.h). Workers add their shares with
/// integer additions, so the order of arrival cannot change a bit. All are zero when a step starts.
/// "Moments" hold the means of y and y²; "gradient sums" those of g and g·x̂.
struct SumPair {
  std::int64_t first;
  std::int64_t second;
};

/// Batch norm as a·x + b. Readers derive a and b themselves, with `affine` of formulas.h.
struct Norm {
  Offset gamma = absent;    ///< float per channel; absent when there is no norm
  Offset beta = absent;     ///< float per channel
  Offset moments = absent;  ///< SumPair per channel; absent in evaluation, which uses the next two
  Offset running_mean = absent;
  Offset running_variance = absent;

  BROOD_SHARED bool present() const { return gamma != absent; }
};

/// A stored tensor x and the norm, if any, through which it is read.
struct Activation {
  View view;
  Norm norm;
};

/// A stored gradient g, read as A·g + B·x + C (`correction` of formulas.h), or as it is without `sums`.
struct Gradient {
  View view;
  View value;               ///< x
  Offset moments = absent;  ///< of x
  Offset sums = absent;     ///< gradient sums of g
  Offset gamma = absent;    ///< absent when g is already scaled: A = 1

  BROOD_SHARED bool corrected() const { return sums != absent; }
};

/// How every backward op finishes d, the gradient of its input. Absent parts count as zero or are skipped.
///
///     input has a norm:  g = d where a·x + b > 0, else 0
///                        output = g, or addend + a·g if there are `shared_sums`
///     otherwise:         g = d + addend, but 0 where x <= 0 if `rectified`
///                        output = g
///     then:              sums += means of (g, g·x̂), x̂ being `measured` standardised by `moments`
///                        shared_sums += a · the same
///
/// `addend` and the op's source may be the same view as `output`. With a norm, `measured` is x.
struct Sink {
  Activation input;
  bool rectified = false;
  View addend;
  View output;
  View measured;
  Offset moments = absent;
  Offset sums = absent;
  Offset shared_sums = absent;

  BROOD_SHARED bool present() const { return output.present() || sums != absent; }
};

/// What changes from step to step. It lies at offset 0 of every arena.
struct StepState {
  std::int64_t step = 0;              ///< training steps done
  std::int64_t evaluation_batch = 0;  ///< evaluation batches done; the host resets it
  std::int64_t loss = 0;              ///< sum of training steps' mean losses, fixed point; the host resets it
  float loss_scale = 8192;
  std::int32_t steps_since_overflow = 0;
  std::int32_t gradient_overflow = 0;  ///< this step's update is to be skipped
  std::int32_t diverged = 0;           ///< a forward pass overflowed; never cleared
  /// A step's place in the schedule is origin + step · pace. The host may change both between steps.
  double schedule_origin = 0;
  double schedule_pace = 1;
};

/// A set of images in a device's own memory, as NHWC bytes.
struct ImageSpan {
  const std::uint8_t* pixels = nullptr;
  const std::int32_t* labels = nullptr;
  int count = 0;
};

template <class T>
BROOD_SHARED T* at(char* arena, Offset offset) {
  return reinterpret_cast<T*>(arena + offset);
}

}  // namespace brood
