// The steps of the composed form, which other cuDNN rivals reuse.
#pragma once

#include "kernels/cuda/rivals/rival.h"

namespace brood::cuda {

/// Adds the moments of the packed result `y`, or else checks it for overflow, and copies it to the op's
/// output if that is a slice.
void finish_output(const Site& site, const Convolve& op, View y);

/// The gradient as a packed tensor: itself if it is one already, or else stored in `spare`.
View stored_gradient(const Site& site, Extent extent, const Gradient& gradient, View spare);

/// A plain data gradient from the stored gradient `dy`, then the op's sink.
void composed_data_gradient(const Site& site, LazyCudnn& cudnn, const ConvolveBackward& op, View dy,
                            int engine);

/// A backward variant of a cuDNN rival picks an engine for each gradient.
inline int data_engine(int variant) { return variant % cudnn::engine_choices; }
inline int weight_engine(int variant) { return variant / cudnn::engine_choices; }

}  // namespace brood::cuda
