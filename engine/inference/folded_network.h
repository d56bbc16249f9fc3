// A trained network as a plain list of layers, with each batch norm folded into a convolution where it can
// be. It is derived from the compiled evaluation pass, so it knows ops and no unit kinds.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/model_file.h"
#include "engine/program/program.h"

namespace brood {

struct FoldedLayer {
  enum class Kind : std::uint8_t {
    image,          ///< normalises, and turns each square of `FoldedNetwork::patch` pixels into channels
    convolution,    ///< conv(x) + bias + second, where x is the input, or relu(scale · input + shift)
    concatenation,  ///< the channels of the input, then those of `second`
    max_pool,
    average_pool,
    global_pool,
    classifier,  ///< reads every pixel of its input
  };
  static constexpr int none = -1;

  Kind kind = Kind::image;
  ImageShape shape;  ///< of the output
  int input = none;  ///< an earlier layer
  int second = none;
  int kernel = 1;
  std::vector<float> weights;  ///< [output][tap][input]
  std::vector<float> bias;
  std::vector<float> scale;  ///< empty if the input is read as it is
  std::vector<float> shift;
  bool rectified = false;  ///< a ReLU ends the layer
};

struct FoldedNetwork {
  ImageShape image;
  int patch = 1;
  std::vector<float> mean;  ///< per channel of the image
  std::vector<float> inverse_deviation;
  int classes = 0;
  std::vector<FoldedLayer> layers;  ///< from the image to the classifier
};

/// Throws BadInput unless the model has exactly the tensors of its genome, all finite.
Program compile_model(const Model& model, int batch, const Target& target);

/// Channels are padded with zeros to a multiple of `channel_multiple`. Throws as `compile_model` does.
FoldedNetwork fold(const Model& model, int channel_multiple = 1);

}  // namespace brood
