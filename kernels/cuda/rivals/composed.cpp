#include "kernels/cuda/rivals/composed.h"

#include "kernels/cuda/kernels.h"

namespace brood::cuda {
namespace {

using cudnn::Pattern;
using cudnn::Tensor;

/// Where the packed input is, or is to be stored: in the op's `saved` if the backward op shares it.
View input_place(const Activation& input, Offset saved, const Scratch& scratch) {
  if (!input.norm.present() && input.view.packed()) return input.view;
  return saved == absent ? scratch.input() : View{saved, input.view.channels, input.view.channels};
}

void store_input(const Site& site, Extent extent, const Activation& input, View place) {
  if (input.norm.present()) {
    enqueue(site, Join{.extent = extent, .main = input, .output = place});
  } else if (place.offset != input.view.offset) {
    enqueue(site, Measure{extent, input.view, place});
  }
}

void forward(const Site& site, LazyCudnn& cudnn, const Convolve& op, int variant) {
  const Scratch scratch(shape_of(op), op.scratch);
  const View x = input_place(op.input, op.saved, scratch);
  const View y = op.output.packed() ? op.output : scratch.output();
  store_input(site, op.extent, op.input, x);
  cudnn->run(Pattern::forward, shape_of(op), variant,
             {{Tensor::x, site.arena + x.offset},
              {Tensor::w, site.arena + op.weights},
              {Tensor::y, site.arena + y.offset}});
  finish_output(site, op, y);
}

void backward(const Site& site, LazyCudnn& cudnn, const ConvolveBackward& op, int variant) {
  const Scratch scratch(shape_of(op), op.scratch);
  const View x = input_place(op.sink.input, op.saved, scratch);
  if (op.saved == absent) store_input(site, op.extent, op.sink.input, x);
  const View dy = stored_gradient(site, op.extent, op.source, scratch.output());
  cudnn->run(Pattern::weight_gradient, shape_of(op), weight_engine(variant),
             {{Tensor::x, site.arena + x.offset},
              {Tensor::y, site.arena + dy.offset},
              {Tensor::w, site.arena + op.weight_gradient}});
  composed_data_gradient(site, cudnn, op, dy, data_engine(variant));
}

}  // namespace

void finish_output(const Site& site, const Convolve& op, View y) {
  enqueue(site, Measure{op.extent, y, op.output.packed() ? View{} : op.output, op.moments});
}

View stored_gradient(const Site& site, Extent extent, const Gradient& gradient, View spare) {
  if (!gradient.corrected() && gradient.view.packed()) return gradient.view;
  enqueue(site, Propagate{extent, gradient, {.output = spare}});
  return spare;
}

void composed_data_gradient(const Site& site, LazyCudnn& cudnn, const ConvolveBackward& op, View dy,
                            int engine) {
  const Sink& sink = op.sink;
  if (!sink.present()) return;
  const bool only_stores =
      sink.sums == absent && !sink.rectified && !sink.addend.present() && sink.output.packed();
  const View dx = only_stores ? sink.output : Scratch(shape_of(op), op.scratch).input();
  cudnn->run(Pattern::data_gradient, shape_of(op), engine,
             {{Tensor::y, site.arena + dy.offset},
              {Tensor::w, site.arena + op.weights},
              {Tensor::dx, site.arena + dx.offset}});
  if (!only_stores) enqueue(site, Propagate{op.extent, {dx}, sink});
}

const Rival composed{
    "composed",
    true,
    [](const Hardware& /*hardware*/, Direction direction, const ConvolutionShape& /*shape*/) {
      return direction == Direction::forward ? cudnn::engine_choices
                                             : cudnn::engine_choices * cudnn::engine_choices;
    },
    [](const Hardware& /*hardware*/, bool /*alone*/, const ConvolutionShape& /*shape*/, int /*variant*/) {
      return 1;
    },
    forward,
    backward};

}  // namespace brood::cuda
