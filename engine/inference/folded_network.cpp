#include "engine/inference/folded_network.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "kernels/errors.h"
#include "kernels/formulas.h"

namespace brood {
namespace {

using Kind = FoldedLayer::Kind;

const NamedTensor& tensor_for(const Model& model, const ParameterTensor& wanted) {
  const auto found = std::ranges::find(model.tensors, wanted.name, &NamedTensor::name);
  if (found == model.tensors.end()) throw BadInput(fmt::format("the model lacks tensor {}", wanted.name));
  return *found;
}

void check_tensors(const Model& model, const Program& program) {
  for (const ParameterTensor& wanted : program.tensors) {
    const NamedTensor& tensor = tensor_for(model, wanted);
    if (tensor.shape != wanted.shape || std::ssize(tensor.values) != wanted.size()) {
      throw BadInput(fmt::format("tensor {} has shape {}, but the genome needs {}", tensor.name, tensor.shape,
                                 wanted.shape));
    }
    const bool is_variance = wanted.role == ParameterTensor::Role::running_variance;
    for (const float value : tensor.values) {
      if (!is_finite(value) || (is_variance && value < 0)) {
        throw BadInput(fmt::format("tensor {} holds the value {}", tensor.name, value));
      }
    }
  }
  for (const NamedTensor& tensor : model.tensors) {
    if (std::ranges::find(program.tensors, tensor.name, &ParameterTensor::name) == program.tensors.end()) {
      throw BadInput(fmt::format("the genome has no place for tensor {}", tensor.name));
    }
  }
}

/// Follows the ops through the arena, knowing at each offset the layer that last wrote there.
class Folder {
 public:
  Folder(const Model& model, const Program& program)
      : model_(model),
        program_(program),
        network_{.image = model.image, .classes = static_cast<int>(model.class_names.size())} {}

  FoldedNetwork finish() && { return std::move(network_); }

  void operator()(const Augment& op) {
    network_.patch = op.patch;
    network_.mean.assign(op.mean, op.mean + network_.image.channels);
    network_.inverse_deviation.assign(op.inverse_deviation, op.inverse_deviation + network_.image.channels);
    write(op.output, op.extent, {.kind = Kind::image});
  }

  void operator()(const Convolve& op) {
    FoldedLayer layer{.kind = Kind::convolution,
                      .kernel = op.kernel,
                      .weights = parameters(op.weights, shape_of(op).weights()),
                      .bias = std::vector<float>(op.output.channels)};
    if (op.input.norm.present() && !op.dense) {
      layer.input = absorb(op.input);
      network_.layers[layer.input].rectified = true;
    } else {
      layer.input = read(op.input.view);
      // Other norms read the same channels, so this one stays a step of its own.
      if (op.input.norm.present()) std::tie(layer.scale, layer.shift) = scale_and_shift(op.input);
    }
    write(op.output, op.extent, std::move(layer));
  }

  /// The later of the two terms adds the other.
  void operator()(const Join& op) {
    const auto term = [&](const Activation& x) {
      if (!x.view.present()) return FoldedLayer::none;
      return x.norm.present() ? absorb(x) : read(x.view);
    };
    const int main = term(op.main);
    const int shortcut = term(op.shortcut);
    const int later = std::max(main, shortcut);
    FoldedLayer& layer = raw_convolution(later);
    layer.second = std::min(main, shortcut);
    layer.rectified = true;
    written_[op.output.offset] = later;
  }

  void operator()(const Pool& op) {
    const Kind kind = op.kind == Pooling::max ? Kind::max_pool : Kind::average_pool;
    write(op.output, op.extent.halved(), {.kind = kind, .input = read(op.input)});
  }

  void operator()(const GlobalPool& op) {
    write(op.output, {1, 1, 1}, {.kind = Kind::global_pool, .input = read(op.input)});
  }

  void operator()(const Linear& op) {
    const ImageShape features = network_.layers[written_.at(op.input)].shape;
    const int channels = op.features / (features.height * features.width);
    write({op.logits, op.outputs}, {1, 1, 1},
          {.kind = Kind::classifier,
           .input = read({op.input, channels}),
           .weights = parameters(op.weights, std::int64_t{op.outputs} * op.features)});
  }

  void operator()(const Loss& op) { network_.layers.back().bias = parameters(op.bias, op.outputs); }
  void operator()(const Advance& /*op*/) {}
  void operator()(const auto& /*op*/) {
    throw Unsupported("the evaluation pass has an op with no folded form");
  }

 private:
  /// The parameters that the arena would hold there: one padded tensor, or constants.
  std::vector<float> parameters(Offset offset, std::int64_t count) const {
    const auto first = static_cast<int>((offset - program_.parameters) / Offset{sizeof(float)});
    std::vector<float> values(count);
    const auto tensor = std::ranges::find(program_.tensors, first, &ParameterTensor::first);
    if (tensor != program_.tensors.end()) {
      const float* value = tensor_for(model_, *tensor).values.data();
      tensor->for_each_index([&](int index) { values[index - first] = *value++; });
    }
    for (const int index : program_.ones) {
      if (index >= first && index - first < count) values[index - first] = 1;
    }
    return values;
  }

  /// The activation's norm as scale · x + shift.
  std::pair<std::vector<float>, std::vector<float>> scale_and_shift(const Activation& x) const {
    const auto per_channel = [&](Offset offset) { return parameters(offset, x.view.channels); };
    const std::vector<float> means = per_channel(x.norm.running_mean);
    const std::vector<float> variances = per_channel(x.norm.running_variance);
    std::vector<float> scales = per_channel(x.norm.gamma);
    std::vector<float> shifts = per_channel(x.norm.beta);
    for (int channel = 0; channel < x.view.channels; ++channel) {
      scales[channel] *= standardiser(means[channel], variances[channel]).inverse_deviation;
      shifts[channel] -= scales[channel] * means[channel];
    }
    return {scales, shifts};
  }

  int write(View view, Extent extent, FoldedLayer layer) {
    layer.shape = {view.channels, extent.height, extent.width};
    network_.layers.push_back(std::move(layer));
    return written_[view.offset] = static_cast<int>(network_.layers.size()) - 1;
  }

  /// A view that is wider than what was written at its start covers what was appended there.
  int read(View view) {
    int index = written_.at(view.offset);
    for (ImageShape shape; (shape = network_.layers[index].shape).channels < view.channels;) {
      const int appended = written_.at(view.offset + shape.channels * Offset{sizeof(float)});
      index = write({view.offset, shape.channels + network_.layers[appended].shape.channels},
                    {1, shape.height, shape.width},
                    {.kind = Kind::concatenation, .input = index, .second = appended});
    }
    return index;
  }

  FoldedLayer& raw_convolution(int index) {
    FoldedLayer& layer = network_.layers[index];
    if (layer.kind != Kind::convolution || layer.rectified) {
      throw Unsupported("a norm or a join does not follow a convolution, so it cannot be folded");
    }
    return layer;
  }

  /// Folds the norm into the convolution that wrote its input, which nothing else may then read.
  int absorb(const Activation& activation) {
    const int index = read(activation.view);
    written_.erase(activation.view.offset);
    FoldedLayer& layer = raw_convolution(index);
    const auto [scales, shifts] = scale_and_shift(activation);
    const std::size_t filter = layer.weights.size() / scales.size();
    float* weight = layer.weights.data();
    for (const float scale : scales) {
      for (const float* end = weight + filter; weight != end; ++weight) *weight *= scale;
    }
    layer.bias = shifts;
    return index;
  }

  const Model& model_;
  const Program& program_;
  FoldedNetwork network_;
  std::map<Offset, int> written_;
};

}  // namespace

Program compile_model(const Model& model, int batch, const Target& target) {
  Program program = compile(model.architecture,
                            {.image = model.image,
                             .classes = static_cast<int>(model.class_names.size()),
                             .batch = batch,
                             .normalisation = model.normalisation},
                            target);
  check_tensors(model, program);
  return program;
}

FoldedNetwork fold(const Model& model, int channel_multiple) {
  const Program program = compile_model(model, 1, {sizeof(float), channel_multiple});
  Folder folder(model, program);
  for (const Op& op : program.evaluation.ops) std::visit(folder, op);
  return std::move(folder).finish();
}

}  // namespace brood
