// Builds an ONNX model of operator set 13, node by node. Values are known by name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace brood {

class OnnxGraph {
 public:
  /// Numbered as ONNX numbers them, which is also what `Cast` takes as `to`.
  enum class Type : std::uint8_t { float32 = 1, int64 = 7, text = 8, float64 = 11 };
  using Integers = std::vector<std::int64_t>;
  using Values = std::variant<std::vector<float>, std::vector<double>, Integers, std::vector<std::string>>;
  using Attribute =
      std::variant<std::int64_t, float, std::string, Integers, std::vector<float>, std::vector<std::string>>;
  using Attributes = std::map<std::string, Attribute>;

  /// In the shape of an input or output: the batch, of any size.
  static constexpr std::int64_t any_size = -1;

  explicit OnnxGraph(const std::string& name);
  ~OnnxGraph();

  /// These return the name of the value that they add.
  std::string input(const std::string& name, Type type, const Integers& shape);
  std::string constant(const Values& values, const Integers& shape);
  /// An operation with one output. One of the machine-learning domain is written "ai.onnx.ml.LabelEncoder".
  std::string node(const std::string& operation, const std::vector<std::string>& inputs,
                   const Attributes& attributes = {});

  /// Makes a node's value an output, and renames it: later nodes must use the new name.
  void output(const std::string& value, const std::string& name, Type type, const Integers& shape);
  /// `value` must be UTF-8.
  void describe(const std::string& key, const std::string& value);

  /// Equal graphs give equal bytes. Writes with `write_file_atomically`. Throws Unsupported past ONNX's 2
  /// GiB.
  void write(const std::filesystem::path& path) const;

 private:
  struct Message;
  std::unique_ptr<Message> message_;
};

}  // namespace brood
