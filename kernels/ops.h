// The ops of a step program. Each is plain data over arena offsets, and every executor runs the same list.
//
// Outputs are overwritten, never accumulated, except SumPairs and the StepState. An op with `moments`
// adds the moments of its output, as stored, unless that offset is absent. Gradients carry the loss scale
// until `Collect` removes it.
#pragma once

#include <variant>

#include "kernels/operands.h"

namespace brood {

inline constexpr int max_image_channels = 4;

enum class Flip : std::uint8_t {
  never,
  random,
  alternating,  ///< each image is mirrored in every second epoch
};

/// Gathers one batch from the bound images, then crops, flips, normalises and cuts out: see augment.h.
/// Each square of `patch` × `patch` pixels becomes one row of the output, as in PyTorch's pixel_unshuffle.
struct Augment {
  Extent extent;
  int image_channels = 0;
  View output;
  Offset labels = absent;  ///< int32 per image; -1 past the end of the set in evaluation
  Offset moments = absent;
  bool training = false;  ///< false: images in order and unaltered
  std::uint64_t seed = 0;
  int padding = 0;
  Flip flip = Flip::never;
  int cutout = 0;
  int image_height = 0;
  int image_width = 0;
  int patch = 1;
  float mean[max_image_channels] = {};  ///< on the 0-255 scale
  float inverse_deviation[max_image_channels] = {};
};

/// output = conv(x), or conv(relu(a·x + b)) with a norm. Spatial zero padding applies after the ReLU.
struct Convolve {
  Extent extent;
  int kernel = 1;  ///< 1 or 3
  Activation input;
  Offset weights = absent;  ///< elements, [output channel][kernel row][kernel column][input channel]
  View output;
  Offset moments = absent;
  Offset saved = absent;    ///< the executor's own, kept until the matching ConvolveBackward
  Offset scratch = absent;  ///< the executor's own, for this op only
  bool dense = false;       ///< its backward op has shared sums; this only informs the choice of kernel
};

/// output = relu(main + shortcut), each read through its norm, if it has one, with no ReLU of its own.
/// The shortcut may be absent.
struct Join {
  Extent extent;
  Activation main;
  Activation shortcut;
  View output;
  Offset moments = absent;
};

enum class Pooling : std::uint8_t { max, average };

/// 2×2, stride 2; an odd last row or column is dropped. `extent` is the input's.
struct Pool {
  Extent extent;
  Pooling kind = Pooling::max;
  View input;
  View output;
  Offset moments = absent;
};

/// The mean over each image's pixels: `output` has one row per image.
struct GlobalPool {
  Extent extent;
  View input;
  View output;
};

/// logits = input · weightsᵀ. The bias is added by `Loss`.
struct Linear {
  int batch = 0;
  int features = 0;
  int outputs = 0;          ///< the classes, padded
  Offset input = absent;    ///< elements, [batch][features]
  Offset weights = absent;  ///< elements, [outputs][features]
  Offset logits = absent;   ///< float, [batch][outputs]
};

/// Adds the bias to the logits in place; logits that are not finite mark the state diverged.
/// Training: adds the mean cross-entropy to the state, and writes its gradient, zero in the padding.
/// Evaluation: writes the first largest class of each labelled image, at the image's place in its set.
struct Loss {
  int batch = 0;
  int classes = 0;
  int outputs = 0;
  float label_smoothing = 0;
  Offset logits = absent;
  Offset bias = absent;  ///< float per class
  Offset labels = absent;
  Offset gradient = absent;     ///< elements, [batch][outputs]; absent in evaluation
  Offset bias_sums = absent;    ///< gradient sums; `first` is the mean of `gradient` over the batch
  Offset predictions = absent;  ///< int32 per image of the set; absent in training
};

struct LinearBackward {
  int batch = 0;
  int features = 0;
  int outputs = 0;
  Offset gradient = absent;
  Offset input = absent;
  Offset weights = absent;
  Offset input_gradient = absent;   ///< elements, [batch][features]
  Offset weight_gradient = absent;  ///< float, laid out as the weights
};

/// d = the image's row of `source`, divided by the pixels per image.
struct GlobalPoolBackward {
  Extent extent;
  View source;
  Sink sink;
};

/// `sink.input` is the pool's input. The first largest pixel of a window, in reading order, takes a max
/// pool's gradient; dropped pixels have d = 0.
struct PoolBackward {
  Extent extent;
  Pooling kind = Pooling::max;
  Gradient source;
  Sink sink;
};

/// d = source.
struct Propagate {
  Extent extent;
  Gradient source;
  Sink sink;
};

/// Both gradients of a `Convolve` whose input is `sink.input`. The data gradient is skipped when the sink
/// is not present. Spatial zero padding applies after the source's correction.
struct ConvolveBackward {
  Extent extent;
  int kernel = 1;
  Gradient source;
  Offset weights = absent;
  Sink sink;
  Offset weight_gradient = absent;  ///< `ConvolutionNeeds::parts` arrays laid out as the weights, to be added
  Offset saved = absent;
  Offset scratch = absent;
};

/// Where a run of parameters finds its gradient, or a running statistic its value in this batch.
struct Segment {
  enum class Kind : std::uint8_t { float_parts, half_parts, first_sums, second_sums, mean, variance };
  static constexpr int max_count = 1024;

  Offset source = absent;
  int first = 0;  ///< index in the parameter array
  int count = 0;  ///< a multiple of the target's `channel_multiple`
  int parts = 1;
  int part_stride = 0;  ///< values from one part to the next
  int rows = 0;         ///< what the SumPairs are means over
  Kind kind = Kind::float_parts;
  bool decays = false;
  bool orthogonal = false;  ///< `Orthogonalise` updates it

  BROOD_SHARED bool is_statistic() const { return kind == Kind::mean || kind == Kind::variance; }
};

/// Fills `gradients` (float per parameter) from the segments, adding parts in a fixed order and removing
/// the loss scale. A gradient that is not finite sets the state's `gradient_overflow`.
struct Collect {
  Offset segments = absent;
  int segment_count = 0;
  Offset gradients = absent;
};

/// The learning rate by step: straight lines between knots, level outside them.
struct Schedule {
  static constexpr int max_knots = 32;
  int knots = 0;
  std::int64_t step[max_knots] = {};  ///< increasing
  float rate[max_knots] = {};
};

/// One convolution's weights: a row for each output channel.
struct WeightMatrix {
  int first = 0;  ///< index in the parameter array
  int rows = 0;
  int columns = 0;
  std::int64_t scratch = 0;  ///< index of its own floats in the op's scratch: see muon.h

  BROOD_SHARED int size() const { return rows * columns; }
};

/// Muon, unless the gradients overflowed. For each matrix, Nesterov's direction is made nearly orthogonal
/// (muon.h), the rows of the weights are scaled to length 1, and they move along that direction.
struct Orthogonalise {
  Offset matrices = absent;
  int matrix_count = 0;
  int most_rows = 0;
  int most_columns = 0;
  Offset gradients = absent;
  Offset parameters = absent;
  Offset velocities = absent;
  Offset elements = absent;
  Offset scratch = absent;
  Schedule schedule;
  float momentum = 0;
};

/// PyTorch's SGD on the segments that are not `orthogonal`, unless the gradients overflowed; and the running
/// statistics, in either case.
struct Update {
  Offset segments = absent;
  int segment_count = 0;
  Offset gradients = absent;
  Offset parameters = absent;  ///< float
  Offset velocities = absent;  ///< float
  Offset elements = absent;    ///< the parameters again, as elements; absent when elements are floats
  Schedule schedule;
  float momentum = 0;
  float weight_decay = 0;
  bool nesterov = false;
};

/// Ends a pass: moves the state on (`advance` of formulas.h) and zeroes the SumPairs.
struct Advance {
  bool training = false;
  Offset sums = absent;
  int sum_count = 0;
};

using Op =
    std::variant<Augment, Convolve, Join, Pool, GlobalPool, Linear, Loss, LinearBackward, GlobalPoolBackward,
                 PoolBackward, Propagate, ConvolveBackward, Collect, Orthogonalise, Update, Advance>;

}  // namespace brood
