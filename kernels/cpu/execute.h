// The ops of kernels/ops.h on the CPU. The caller holds a ComputeScope.
#pragma once

#include "kernels/cpu/context.h"

namespace brood::cpu {

/// What runs a convolution of this shape, in both directions: never `fastest`.
Method choose_method(Method method, const ConvolutionShape& shape);

void execute(const Context& context, const Augment& op);
void execute(const Context& context, const Convolve& op);
void execute(const Context& context, const Join& op);
void execute(const Context& context, const Pool& op);
void execute(const Context& context, const GlobalPool& op);
void execute(const Context& context, const Linear& op);
void execute(const Context& context, const Loss& op);
void execute(const Context& context, const LinearBackward& op);
void execute(const Context& context, const GlobalPoolBackward& op);
void execute(const Context& context, const PoolBackward& op);
void execute(const Context& context, const Propagate& op);
void execute(const Context& context, const ConvolveBackward& op);
void execute(const Context& context, const Collect& op);
void execute(const Context& context, const Orthogonalise& op);
void execute(const Context& context, const Update& op);
void execute(const Context& context, const Advance& op);

}  // namespace brood::cpu
