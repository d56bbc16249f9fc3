// Residual units, and plain ones, which are the same without a shortcut. A block's masked gradient g serves
// its last norm, its shortcut's norm and its identity shortcut alike, and is written by whichever op reads
// the block's output.

#include <fmt/format.h>

#include "engine/program/units.h"

namespace brood {
namespace {

struct Shortcut {
  Activation activation;
  View addend;          ///< its share of the input's gradient
  std::vector<Op> ops;  ///< backward, in the order to add them
};

Shortcut build_shortcut(Builder& builder, const std::string& name, const Tensor& input, int width,
                        View gradient) {
  const bool same_width = std::ssize(input.channels) == width;
  if (same_width && input.channels.back() == width - 1) return {{input.view}, gradient};

  Shortcut shortcut;
  ConvolveBackward backward;
  std::vector<Op> sums;
  if (same_width) {  // An identity, but the input has padding between its dense slices.
    const Tensor packed = builder.tensor(input.extent, width, {});
    backward = builder.repack(input, packed);
    backward.source = {gradient};
    shortcut.activation = {packed.view};
  } else {
    const Tensor projected = builder.intermediate(input.extent, width);
    backward = builder.convolve(name + ".shortcut", 1, input, {}, projected);
    const NormLayer norm = builder.norm(name + ".shortcut_norm", projected);
    backward.source = normalised_gradient(gradient, projected, norm);
    shortcut.activation = {projected.view, norm.norm};
    sums.emplace_back(
        Propagate{input.extent,
                  {gradient},
                  {.measured = projected.view, .moments = projected.moments, .sums = norm.sums}});
  }
  if (input.gradient.present()) shortcut.addend = backward.sink.output = input.gradient;
  shortcut.ops = {backward};
  shortcut.ops.insert(shortcut.ops.end(), sums.begin(), sums.end());
  return shortcut;
}

/// A convolution, and the names of it and of the norm after it.
struct Layer {
  int kernel;
  std::string convolution;
  std::string norm;
};

/// Without a `shortcut_name` the block has no shortcut.
Tensor build_block(Builder& builder, std::span<const Layer> layers, const std::string& shortcut_name,
                   const Tensor& input, int width, Demand demand) {
  const Extent extent = input.extent;
  Tensor output = builder.tensor(extent, width, demand);
  const int channels = output.view.channels;
  const View gradient = demand.normalised ? builder.buffer(extent, channels, channels) : output.gradient;

  std::vector<ConvolveBackward> main;
  Tensor last = input;
  NormLayer norm;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const Tensor raw = builder.intermediate(extent, width);
    main.push_back(builder.convolve(layers[layer].convolution, layers[layer].kernel, last, norm.norm, raw));
    if (layer > 0) main.back().sink = norm_sink(last, norm);
    norm = builder.norm(layers[layer].norm, raw);
    main.back().source = normalised_gradient(layer + 1 == layers.size() ? gradient : raw.gradient, raw, norm);
    last = raw;
  }
  const Shortcut shortcut =
      shortcut_name.empty() ? Shortcut{} : build_shortcut(builder, shortcut_name, input, width, gradient);
  builder.forward(Join{extent, {last.view, norm.norm}, shortcut.activation, output.view, output.moments});

  main.front().sink = plain_sink(input, shortcut.addend);
  builder.backward(main.front());
  for (const Op& op : shortcut.ops) builder.backward(op);
  for (std::size_t layer = 1; layer < main.size(); ++layer) builder.backward(main[layer]);

  const Sink join_sink{.input = {output.view},
                       .rectified = true,
                       .output = gradient,
                       .measured = last.view,
                       .moments = last.moments,
                       .sums = norm.sums};
  if (demand.normalised) {
    builder.backward(Propagate{extent, output.finished_gradient(), join_sink});
  } else {
    output.join_sink = join_sink;
  }
  return output;
}

Tensor build_blocks(Builder& builder, const UnitSite& site, Tensor tensor, const std::vector<int>& kernels) {
  const Unit& unit = site.unit();
  for (int block = 0; block < unit.count; ++block) {
    const Demand demand =
        block + 1 == unit.count ? demand_of(builder, site.following(), unit.width) : Demand{};
    const std::string name = fmt::format("{}.blocks.{}", site.name, block);
    std::vector<Layer> layers;
    layers.reserve(kernels.size());
    for (const int kernel : kernels) {
      const std::size_t number = layers.size() + 1;
      layers.push_back(
          {kernel, fmt::format("{}.conv{}", name, number), fmt::format("{}.norm{}", name, number)});
    }
    tensor = build_block(builder, layers, name, tensor, unit.width, demand);
  }
  return tensor;
}

}  // namespace

Tensor build_residual(Builder& builder, const UnitSite& site, const Tensor& input) {
  return build_blocks(builder, site, input, {1, 3, 1});
}

Tensor build_plain(Builder& builder, const UnitSite& site, const Tensor& input) {
  const Unit& unit = site.unit();
  std::vector<Layer> layers;
  for (int layer = 0; layer < unit.count; ++layer) {
    const std::string name = fmt::format("{}.layers.{}", site.name, layer);
    layers.push_back({3, name + ".conv", name + ".norm"});
  }
  return build_block(builder, layers, {}, input, unit.width,
                     demand_of(builder, site.following(), unit.width));
}

Tensor build_basic(Builder& builder, const UnitSite& site, const Tensor& input) {
  return build_blocks(builder, site, input, {3, 3});
}

}  // namespace brood
