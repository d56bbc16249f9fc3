#include "engine/onnx/onnx_graph.h"

#include <onnx.pb.h>

#include <algorithm>
#include <limits>

#include "engine/files.h"
#include "kernels/errors.h"

namespace brood {
namespace {

using Type = OnnxGraph::Type;
using Integers = OnnxGraph::Integers;
using Texts = std::vector<std::string>;

constexpr int file_version = 7;
constexpr int operator_set = 13;
constexpr int learning_operator_set = 2;
constexpr std::string_view learning_prefix = "ai.onnx.ml.";

void declare(onnx::ValueInfoProto& value, const std::string& name, Type type, const Integers& shape) {
  value.set_name(name);
  auto& tensor = *value.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(type));
  auto& dimensions = *tensor.mutable_shape();
  for (const std::int64_t size : shape) {
    if (size == OnnxGraph::any_size) {
      dimensions.add_dim()->set_dim_param("N");
    } else {
      dimensions.add_dim()->set_dim_value(size);
    }
  }
}

struct SetValues {
  onnx::TensorProto& tensor;

  template <class Number>
  void set_raw(Type type, const std::vector<Number>& values) const {
    tensor.set_data_type(static_cast<int>(type));
    tensor.mutable_raw_data()->assign(reinterpret_cast<const char*>(values.data()),
                                      values.size() * sizeof(Number));
  }
  void operator()(const std::vector<float>& values) const { set_raw(Type::float32, values); }
  void operator()(const std::vector<double>& values) const { set_raw(Type::float64, values); }
  void operator()(const Integers& values) const { set_raw(Type::int64, values); }
  void operator()(const Texts& values) const {
    tensor.set_data_type(static_cast<int>(Type::text));
    for (const std::string& value : values) tensor.add_string_data(value);
  }
};

struct SetAttribute {
  onnx::AttributeProto& attribute;

  void operator()(std::int64_t value) const {
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(value);
  }
  void operator()(float value) const {
    attribute.set_type(onnx::AttributeProto::FLOAT);
    attribute.set_f(value);
  }
  void operator()(const std::string& value) const {
    attribute.set_type(onnx::AttributeProto::STRING);
    attribute.set_s(value);
  }
  void operator()(const Integers& values) const {
    attribute.set_type(onnx::AttributeProto::INTS);
    for (const std::int64_t value : values) attribute.add_ints(value);
  }
  void operator()(const std::vector<float>& values) const {
    attribute.set_type(onnx::AttributeProto::FLOATS);
    for (const float value : values) attribute.add_floats(value);
  }
  void operator()(const Texts& values) const {
    attribute.set_type(onnx::AttributeProto::STRINGS);
    for (const std::string& value : values) attribute.add_strings(value);
  }
};

}  // namespace

struct OnnxGraph::Message {
  onnx::ModelProto model;
  onnx::GraphProto& graph = *model.mutable_graph();

  void import(std::string_view domain, int version) {
    for (const auto& imported : model.opset_import()) {
      if (imported.domain() == domain) return;
    }
    auto& set = *model.add_opset_import();
    set.set_domain(std::string(domain));
    set.set_version(version);
  }
};

OnnxGraph::OnnxGraph(const std::string& name) : message_(std::make_unique<Message>()) {
  message_->model.set_ir_version(file_version);
  message_->model.set_producer_name("brood");
  message_->import("", operator_set);
  message_->graph.set_name(name);
}

OnnxGraph::~OnnxGraph() = default;

std::string OnnxGraph::input(const std::string& name, Type type, const Integers& shape) {
  declare(*message_->graph.add_input(), name, type, shape);
  return name;
}

std::string OnnxGraph::constant(const Values& values, const Integers& shape) {
  auto& tensor = *message_->graph.add_initializer();
  tensor.set_name("constant_" + std::to_string(message_->graph.initializer_size()));
  for (const std::int64_t size : shape) tensor.add_dims(size);
  std::visit(SetValues{tensor}, values);
  return tensor.name();
}

std::string OnnxGraph::node(const std::string& operation, const Texts& inputs, const Attributes& attributes) {
  auto& node = *message_->graph.add_node();
  node.set_op_type(operation);
  if (operation.starts_with(learning_prefix)) {
    node.set_op_type(operation.substr(learning_prefix.size()));
    node.set_domain(operation.substr(0, learning_prefix.size() - 1));
    message_->import(node.domain(), learning_operator_set);
  }
  node.set_name(node.op_type() + "_" + std::to_string(message_->graph.node_size()));
  node.add_output(node.name());
  for (const std::string& input : inputs) node.add_input(input);
  for (const auto& [name, value] : attributes) {
    auto& attribute = *node.add_attribute();
    attribute.set_name(name);
    std::visit(SetAttribute{attribute}, value);
  }
  return node.name();
}

void OnnxGraph::output(const std::string& value, const std::string& name, Type type, const Integers& shape) {
  for (auto& node : *message_->graph.mutable_node()) {
    std::replace(node.mutable_input()->begin(), node.mutable_input()->end(), value, name);
    if (node.output(0) == value) node.set_output(0, name);
  }
  declare(*message_->graph.add_output(), name, type, shape);
}

void OnnxGraph::describe(const std::string& key, const std::string& value) {
  auto& entry = *message_->model.add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

void OnnxGraph::write(const std::filesystem::path& path) const {
  if (message_->model.ByteSizeLong() > std::numeric_limits<int>::max()) {
    throw Unsupported("cannot write " + path.string() + ": an ONNX file holds at most 2 GiB");
  }
  write_file_atomically(path, message_->model.SerializeAsString());
}

}  // namespace brood
