#include "engine/onnx/network_export.h"

#include "engine/inference/folded_network.h"
#include "engine/onnx/onnx_graph.h"

namespace brood {
namespace {

using Kind = FoldedLayer::Kind;
using Integers = OnnxGraph::Integers;

constexpr const char* format_version = "1";

/// [output][tap][input] becomes [output][input][tap].
std::vector<float> channels_first(const FoldedLayer& layer, std::size_t inputs) {
  const std::size_t filter = layer.weights.size() / layer.bias.size();
  std::vector<float> weights;
  weights.reserve(layer.weights.size());
  for (std::size_t first = 0; first < layer.weights.size(); first += filter) {
    for (std::size_t input = 0; input < inputs; ++input) {
      for (std::size_t at = input; at < filter; at += inputs) weights.push_back(layer.weights[first + at]);
    }
  }
  return weights;
}

class Exporter {
 public:
  Exporter(const FoldedNetwork& network, OnnxGraph& graph) : network_(network), graph_(graph) {}

  /// Returns the logits.
  std::string add_layers() {
    for (const FoldedLayer& layer : network_.layers) {
      const std::string value = add(layer);
      values_.push_back(layer.rectified ? graph_.node("Relu", {value}) : value);
    }
    return values_.back();
  }

 private:
  std::string add(const FoldedLayer& layer) {
    const OnnxGraph::Attributes halving{{"kernel_shape", Integers{2, 2}}, {"strides", Integers{2, 2}}};
    switch (layer.kind) {
      case Kind::image:
        return network_.patch == 1 ? add_image() : unshuffle(add_image(), layer.shape);
      case Kind::convolution:
        return add_convolution(layer);
      case Kind::concatenation:
        return graph_.node("Concat", {values_[layer.input], values_[layer.second]}, {{"axis", 1}});
      case Kind::max_pool:
        return graph_.node("MaxPool", {values_[layer.input]}, halving);
      case Kind::average_pool:
        return graph_.node("AveragePool", {values_[layer.input]}, halving);
      case Kind::global_pool:
        return graph_.node("GlobalAveragePool", {values_[layer.input]});
      case Kind::classifier:
        break;
    }
    const ImageShape input = network_.layers[layer.input].shape;
    const std::string features = graph_.node("Flatten", {values_[layer.input]});
    const std::string weights =
        graph_.constant(channels_first(layer, input.channels), {layer.shape.channels, input.values()});
    return graph_.node("Gemm", {features, weights, list(layer.bias)}, {{"transB", 1}});
  }

  /// The first convolution cannot take the mean in: it pads with zeros after the normalisation.
  std::string add_image() {
    const auto [channels, height, width] = network_.image;
    const std::string pixels =
        graph_.input("images", OnnxGraph::Type::float32, {OnnxGraph::any_size, channels, height, width});
    const std::string centred =
        graph_.node("Sub", {pixels, graph_.constant(network_.mean, {channels, 1, 1})});
    return graph_.node("Mul", {centred, graph_.constant(network_.inverse_deviation, {channels, 1, 1})});
  }

  /// ONNX's SpaceToDepth would order the channels otherwise than PyTorch's pixel_unshuffle.
  std::string unshuffle(std::string value, ImageShape shape) {
    const int patch = network_.patch;
    if (network_.image.height % patch != 0 || network_.image.width % patch != 0) {
      value = graph_.node(
          "Slice", {value, list(Integers{0, 0}), list(Integers{shape.height * patch, shape.width * patch}),
                    list(Integers{2, 3})});
    }
    // A size of 0 keeps the input's.
    value = graph_.node("Reshape", {value, list(Integers{0, 0, shape.height, patch, shape.width, patch})});
    value = graph_.node("Transpose", {value}, {{"perm", Integers{0, 1, 3, 5, 2, 4}}});
    return graph_.node("Reshape", {value, list(Integers{0, shape.channels, shape.height, shape.width})});
  }

  std::string add_convolution(const FoldedLayer& layer) {
    const int inputs = network_.layers[layer.input].shape.channels;
    std::string value = values_[layer.input];
    if (!layer.scale.empty()) {
      // One node, where a product and a sum would be two passes over the tensor.
      value = graph_.node("BatchNormalization",
                          {value, list(layer.scale), list(layer.shift), list(std::vector<float>(inputs, 0)),
                           list(std::vector<float>(inputs, 1))},
                          {{"epsilon", 0.0F}});
      value = graph_.node("Relu", {value});
    }
    const std::string weights = graph_.constant(channels_first(layer, inputs),
                                                {layer.shape.channels, inputs, layer.kernel, layer.kernel});
    value =
        graph_.node("Conv", {value, weights, list(layer.bias)},
                    {{"kernel_shape", Integers(2, layer.kernel)}, {"pads", Integers(4, layer.kernel / 2)}});
    return layer.second == FoldedLayer::none ? value : graph_.node("Add", {value, values_[layer.second]});
  }

  template <class Number>
  std::string list(const std::vector<Number>& values) {
    return graph_.constant(values, {std::ssize(values)});
  }

  const FoldedNetwork& network_;
  OnnxGraph& graph_;
  std::vector<std::string> values_;  ///< of each layer
};

}  // namespace

void write_onnx(const std::filesystem::path& path, const Model& model) {
  const FoldedNetwork network = fold(model);
  OnnxGraph graph(to_string(model.architecture));
  graph.output(Exporter(network, graph).add_layers(), "logits", OnnxGraph::Type::float32,
               {OnnxGraph::any_size, network.classes});
  graph.describe("brood_format", format_version);
  for (const auto& [key, value] : metadata_of(model)) {
    // The graph normalises, so whoever applied these to its input would do it twice.
    if (key != "mean" && key != "deviation") graph.describe(key, value);
  }
  graph.write(path);
}

}  // namespace brood
