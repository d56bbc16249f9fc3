// What the methods behind `make_convolution_layer` share.
#pragma once

#include "kernels/cpu/inference/layer.h"
#include "kernels/cpu/simd.h"

namespace brood::cpu {

/// What follows the products.
struct Epilogue {
  const float* bias;
  Rows addend;
  Rows output;
  bool rectified;

  template <int Count>
  void store(Width<Count> width, std::ptrdiff_t pixel, int channel, typename Width<Count>::Floats sum) const {
    sum += width.load(bias + channel);
    if (addend.data != nullptr) sum += width.load(addend[pixel] + channel);
    width.store(output[pixel] + channel, rectified ? relu(sum) : sum);
  }
};

/// As many channels as an image has, once padded.
inline constexpr int direct_inputs = channel_multiple;

/// For `direct_inputs` channels and no prologue.
std::unique_ptr<Layer> make_direct_layer(LayerShape shape, const FoldedConvolution& convolution);

}  // namespace brood::cpu
