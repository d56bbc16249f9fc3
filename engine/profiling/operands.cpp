#include "engine/profiling/operands.h"

#include "kernels/target.h"

namespace brood {
namespace {

using Content = Operand::Content;
using Use = Operand::Use;

class Lister {
 public:
  std::vector<Operand> operands;

  void operator()(Augment& op) {
    tensor(op.output, op.extent.rows(), Use::written);
    array(op.labels, op.extent.batch, Content::labels, Use::written);
    array(op.moments, op.output.channels, Content::moments, Use::written);
  }
  void operator()(Convolve& op) {
    activation(op.input, op.extent.rows(), Use::read);
    array(op.weights, shape_of(op).weights(), Content::elements);
    tensor(op.output, op.extent.rows(), Use::written);
    array(op.moments, op.output.channels, Content::moments, Use::written);
  }
  void operator()(Join& op) {
    activation(op.main, op.extent.rows(), Use::read);
    activation(op.shortcut, op.extent.rows(), Use::read);
    tensor(op.output, op.extent.rows(), Use::written);
    array(op.moments, op.output.channels, Content::moments, Use::written);
  }
  void operator()(Pool& op) {
    tensor(op.input, op.extent.rows(), Use::read);
    tensor(op.output, op.extent.halved().rows(), Use::written);
    array(op.moments, op.output.channels, Content::moments, Use::written);
  }
  void operator()(GlobalPool& op) {
    tensor(op.input, op.extent.rows(), Use::read);
    tensor(op.output, op.extent.batch, Use::written);
  }
  void operator()(Linear& op) {
    array(op.input, std::int64_t{op.batch} * op.features, Content::elements);
    array(op.weights, std::int64_t{op.outputs} * op.features, Content::elements);
    array(op.logits, std::int64_t{op.batch} * op.outputs, Content::floats, Use::written);
  }
  void operator()(Loss& op) {
    const std::int64_t logits = std::int64_t{op.batch} * op.outputs;
    array(op.logits, logits, Content::floats);
    array(op.logits, logits, Content::floats, Use::written);
    array(op.bias, op.outputs, Content::floats);
    array(op.labels, op.batch, Content::labels);
    array(op.gradient, logits, Content::elements, Use::written);
    array(op.bias_sums, op.outputs, Content::gradient_sums, Use::written);
    array(op.predictions, op.batch, Content::labels, Use::written);
  }
  void operator()(LinearBackward& op) {
    array(op.gradient, std::int64_t{op.batch} * op.outputs, Content::elements);
    array(op.input, std::int64_t{op.batch} * op.features, Content::elements);
    array(op.weights, std::int64_t{op.outputs} * op.features, Content::elements);
    array(op.input_gradient, std::int64_t{op.batch} * op.features, Content::elements, Use::written);
    array(op.weight_gradient, std::int64_t{op.outputs} * op.features, Content::floats, Use::written);
  }
  void operator()(GlobalPoolBackward& op) {
    tensor(op.source, op.extent.batch, Use::read);
    sink(op.sink, op.extent.rows(), op.source.channels, false);
  }
  void operator()(PoolBackward& op) {
    gradient(op.source, op.extent.halved().rows());
    sink(op.sink, op.extent.rows(), op.source.view.channels, op.kind == Pooling::max);
  }
  void operator()(Propagate& op) {
    gradient(op.source, op.extent.rows());
    sink(op.sink, op.extent.rows(), op.source.view.channels, false);
  }
  void operator()(ConvolveBackward& op) {
    const ConvolutionShape shape = shape_of(op);
    gradient(op.source, op.extent.rows());
    array(op.weights, shape.weights(), Content::elements, op.sink.present() ? Use::read : Use::named);
    sink(op.sink, op.extent.rows(), shape.inputs, true);
    array(op.weight_gradient, shape.weights(), Content::weight_gradient, Use::written);
  }
  void operator()(Collect& /*op*/) {}
  void operator()(Orthogonalise& /*op*/) {}
  void operator()(Update& /*op*/) {}
  void operator()(Advance& /*op*/) {}

 private:
  static Use read_if(bool needed) { return needed ? Use::read : Use::named; }

  void array(Offset& offset, std::int64_t count, Content content, Use use = Use::read) {
    if (offset != absent) operands.push_back({&offset, content, use, count, 1, 1});
  }

  void tensor(View& view, int rows, Use use) {
    if (view.present())
      operands.push_back({&view.offset, Content::elements, use, rows, view.channels, view.pitch});
  }

  void activation(Activation& x, int rows, Use use) {
    tensor(x.view, rows, use);
    array(x.norm.gamma, x.view.channels, Content::floats);
    array(x.norm.beta, x.view.channels, Content::floats);
    array(x.norm.moments, x.view.channels, Content::moments);
    array(x.norm.running_mean, x.view.channels, Content::floats, read_if(x.norm.moments == absent));
    array(x.norm.running_variance, x.view.channels, Content::floats, read_if(x.norm.moments == absent));
  }

  void gradient(Gradient& g, int rows) {
    tensor(g.view, rows, Use::read);
    tensor(g.value, rows, read_if(g.corrected()));
    array(g.moments, g.view.channels, Content::moments, read_if(g.corrected()));
    array(g.sums, g.view.channels, Content::gradient_sums);
    array(g.gamma, g.view.channels, Content::floats);
  }

  void sink(Sink& to, int rows, int channels, bool op_reads_input) {
    activation(to.input, rows, read_if(op_reads_input || to.rectified || to.input.norm.present()));
    tensor(to.addend, rows, Use::read);
    tensor(to.output, rows, Use::written);
    tensor(to.measured, rows, read_if(to.sums != absent));
    array(to.moments, channels, Content::moments, read_if(to.sums != absent));
    array(to.sums, channels, Content::gradient_sums, Use::written);
    array(to.shared_sums, channels, Content::gradient_sums, Use::written);
  }
};

}  // namespace

int Operand::value_bytes(int element_bytes) const {
  if (is_sums()) return sizeof(SumPair);
  return content == Content::floats || content == Content::labels ? 4 : element_bytes;
}

std::vector<Operand> operands_of(Op& op) {
  Lister lister;
  std::visit(lister, op);
  return std::move(lister.operands);
}

bool spans_network(const Op& op) {
  return std::holds_alternative<Collect>(op) || std::holds_alternative<Orthogonalise>(op) ||
         std::holds_alternative<Update>(op) || std::holds_alternative<Advance>(op);
}

}  // namespace brood
