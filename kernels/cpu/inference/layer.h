// The layers of a trained network. Each gives an image the same bits whatever its batch and however the work
// is shared.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "kernels/cpu/team.h"
#include "kernels/ops.h"

namespace brood::cpu {

/// A run of items.
struct Range {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
};

/// One of `count` equal parts of a layer's work.
struct Share {
  int index = 0;
  int count = 1;

  Range of(std::int64_t items) const {
    return {static_cast<int>(items * index / count), static_cast<int>(items * (index + 1) / count)};
  }
};

struct LayerOperands {
  int images = 0;
  const std::uint8_t* pixels = nullptr;  ///< NHWC; what the first layer reads
  Rows input;
  Rows addend;  ///< without data if there is none
  Rows output;
};

/// The output's size. Channels are multiples of `channel_multiple`.
struct LayerShape {
  int height = 0;
  int width = 0;
  int channels = 0;
};

class Layer {
 public:
  virtual ~Layer() = default;
  /// Per image, roughly, in the time of one multiply-add.
  virtual std::int64_t cost() const = 0;
  /// Safe to call from several threads.
  virtual void run(const LayerOperands& operands, Share share, Workspace& workspace) const = 0;
};

/// output = conv(x) + bias + addend, then a ReLU if `rectified`. x is the input, or with a prologue, which
/// needs a 1×1 kernel, relu(scale · input + shift).
struct FoldedConvolution {
  int kernel = 1;
  int inputs = 0;
  std::span<const float> weights;  ///< [output][kernel row][kernel column][input]
  std::span<const float> bias;
  std::span<const float> scale;
  std::span<const float> shift;
  bool rectified = false;
};

/// Keeps a copy of the parameters, in the form that its method reads.
std::unique_ptr<Layer> make_convolution_layer(LayerShape shape, const FoldedConvolution& convolution);

/// How bytes become the first tensor: normalised, and each patch × patch square turned into channels.
struct ImageReading {
  LayerShape image;
  int patch = 1;
  std::span<const float> mean;
  std::span<const float> inverse_deviation;
};

std::unique_ptr<Layer> make_image_layer(LayerShape shape, const ImageReading& reading);
std::unique_ptr<Layer> make_pool_layer(LayerShape input, Pooling kind);
std::unique_ptr<Layer> make_global_pool_layer(LayerShape input);

}  // namespace brood::cpu
