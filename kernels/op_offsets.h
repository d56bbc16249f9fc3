// Visits every arena offset that an op names. A field missing here is neither planned nor relocated.
#pragma once

#include <variant>

#include "kernels/ops.h"

namespace brood {

template <class Visit>
struct OffsetVisitor {
  Visit visit;

  template <class... Fields>
  void all(Fields&... fields) {
    ((*this)(fields), ...);
  }

  void operator()(Offset& offset) {
    if (offset != absent) visit(offset);
  }
  void operator()(View& x) { all(x.offset); }
  void operator()(Norm& x) { all(x.gamma, x.beta, x.moments, x.running_mean, x.running_variance); }
  void operator()(Activation& x) { all(x.view, x.norm); }
  void operator()(Gradient& x) { all(x.view, x.value, x.moments, x.sums, x.gamma); }
  void operator()(Sink& x) { all(x.input, x.addend, x.output, x.measured, x.moments, x.sums, x.shared_sums); }
  void operator()(Augment& x) { all(x.output, x.labels, x.moments); }
  void operator()(Convolve& x) { all(x.input, x.weights, x.output, x.moments, x.saved, x.scratch); }
  void operator()(Join& x) { all(x.main, x.shortcut, x.output, x.moments); }
  void operator()(Pool& x) { all(x.input, x.output, x.moments); }
  void operator()(GlobalPool& x) { all(x.input, x.output); }
  void operator()(Linear& x) { all(x.input, x.weights, x.logits); }
  void operator()(Loss& x) { all(x.logits, x.bias, x.labels, x.gradient, x.bias_sums, x.predictions); }
  void operator()(LinearBackward& x) {
    all(x.gradient, x.input, x.weights, x.input_gradient, x.weight_gradient);
  }
  void operator()(GlobalPoolBackward& x) { all(x.source, x.sink); }
  void operator()(PoolBackward& x) { all(x.source, x.sink); }
  void operator()(Propagate& x) { all(x.source, x.sink); }
  void operator()(ConvolveBackward& x) {
    all(x.source, x.weights, x.sink, x.weight_gradient, x.saved, x.scratch);
  }
  void operator()(Collect& x) { all(x.segments, x.gradients); }
  void operator()(Orthogonalise& x) {
    all(x.matrices, x.gradients, x.parameters, x.velocities, x.elements, x.scratch);
  }
  void operator()(Update& x) { all(x.segments, x.gradients, x.parameters, x.velocities, x.elements); }
  void operator()(Advance& x) { all(x.sums); }
};

/// Calls visit(Offset&) for each offset of the op that is not absent.
template <class Visit>
void for_each_offset(Op& op, Visit visit) {
  std::visit(OffsetVisitor<Visit>{visit}, op);
}

}  // namespace brood
