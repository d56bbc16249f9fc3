#include "kernels/cuda/dispatcher.h"

#include "kernels/cuda/kernels.h"
#include "kernels/cuda/pooling.h"

namespace brood::cuda {
namespace {

struct Enqueue {
  const Site& site;
  Selector& selector;
  LazyCudnn& cudnn;
  Classifier& classifier;
  ImageSpan images;

  void operator()(const Augment& op) const { enqueue(site, op, images); }
  void operator()(const Pool& op) const { enqueue_pool(site, cudnn, op, selector.rules().cudnn_pooling); }
  void operator()(const Linear& op) const { classifier.enqueue(site.arena, op); }
  void operator()(const LinearBackward& op) const { classifier.enqueue(site.arena, op); }
  void operator()(const auto& op) const { enqueue(site, op); }

  void operator()(const Convolve& op) const {
    const Choice choice = selector.checked(site, cudnn, Direction::forward, shape_of(op));
    choice.rival->forward(site, cudnn, op, choice.variant);
  }

  void operator()(const ConvolveBackward& op) const {
    const ConvolutionShape shape = shape_of(op);
    const Choice choice = selector.checked(site, cudnn, Direction::backward, shape);
    if (choice.rival != selector.planned(Direction::backward, shape).rival) {
      // The program adds as many parts as the rejected rival would have written.
      site.stream.zero(site.arena + op.weight_gradient,
                       shape.weights() * 2 * selector.needs(shape, site.alone).parts);
    }
    choice.rival->backward(site, cudnn, op, choice.variant);
  }
};

}  // namespace

Dispatcher::Dispatcher(int card, const Hardware& hardware, bool alone, std::shared_ptr<Selector> selector)
    : hardware_(hardware), alone_(alone), selector_(std::move(selector)), stream_(card) {}

void Dispatcher::enqueue(char* arena, std::span<const Op> ops, ImageSpan images) {
  stream_.make_current();
  const Site site{stream_, hardware_, arena, alone_};
  for (const Op& op : ops) std::visit(Enqueue{site, *selector_, cudnn_, classifier_, images}, op);
}

}  // namespace brood::cuda
