#include <algorithm>
#include <cstring>

#include "engine/backends.h"
#include "engine/files.h"
#include "engine/inference/classifier.h"
#include "engine/table/libsvm_export.h"
#include "engine/table/table_model.h"
#include "tests/engine/inference/random_model.h"
#include "tests/fuzz/target.h"

namespace brood::fuzz {
namespace {

constexpr std::size_t length_bytes = sizeof(std::uint64_t);

/// Bytes that start as JSON does are a header, a zero and the tensors. They get the length that makes a file
/// of them, so that a mutation may resize the header.
std::filesystem::path model_file_of(std::string_view bytes) {
  if (!bytes.starts_with('{')) return file_of(bytes);
  const std::uint64_t length = std::min(bytes.find('\0'), bytes.size());
  std::string file = std::string(length_bytes, '\0') + std::string(bytes);
  std::memcpy(file.data(), &length, length_bytes);
  return file_of(file.erase(length_bytes + length, 1));
}

/// The file as it is, and as `model_file_of` takes it, with no checksum to refuse the mutations.
template <class Model>
std::vector<std::string> samples_of(const Model& model,
                                    void (*write)(const std::filesystem::path&, const Model&)) {
  const std::filesystem::path path = file_of("");
  write(path, model);
  const std::string file = read_file(path);
  std::uint64_t length = 0;
  std::memcpy(&length, file.data(), length_bytes);
  std::string open = file.substr(length_bytes).insert(length, 1, '\0');
  return {file, open.replace(open.find("checksum"), 1, "_")};
}

void read_network(std::string_view bytes) {
  static const std::unique_ptr<Device> device = open_cpu_device();
  const Model model = read_model(model_file_of(bytes));
  constexpr int most_values = 10'000;
  if (model.image.values() > most_values) return;
  demand(make_classifier(model, *device)->logits(random_pixels(model.image, 1)).size() ==
             model.class_names.size(),
         "each class has a logit");
}

const DataTable& table() {
  static const DataTable table = parse_table("size,hue,class\n1,red,a\n2,blue,b\n,red,a\n4,,b\n", "table");
  return table;
}

TableModel table_model(bool sparse) {
  Encoding encoding = fit_encoding(table(), 2, all_rows(table()), {});
  encoding.mostly_zeros = sparse;
  const svm::Features vectors = encode(encoding, table(), std::vector{0, 1});
  return {encoding, find_classes(table(), 2), {{1, {1, 0.5, 2, 1, 1}}, vectors, {1, 1}, {1, -1}, {0.25}}};
}

void read_machine(std::string_view bytes) {
  const TableModel model = read_table_model(model_file_of(bytes));
  const std::vector<int> rows = all_rows(table());
  const svm::Features features = encode(model.encoding, table(), rows);
  const std::vector<int> labels = svm::predict(model.machine, features);
  demand(labels.size() == rows.size() && std::ranges::max(labels) < model.classes.size(),
         "each row has a class");
  find_label(model.encoding, table());
  libsvm_data_text(model, features, labels);
}

}  // namespace

std::vector<Target> model_targets() {
  return {{"network", read_network, samples_of(random_model("S2-C2x1-Pmax-F", {1, 4, 4}, 2), write_model)},
          {"machine", read_machine, samples_of(table_model(false), write_table_model)},
          {"sparse_machine", read_machine, samples_of(table_model(true), write_table_model)}};
}

}  // namespace brood::fuzz
