#include "engine/table/table_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/json.h"
#include "engine/svm/checks.h"
#include "engine/tensor_file.h"
#include "kernels/errors.h"

namespace brood {

NLOHMANN_JSON_SERIALIZE_ENUM(TableFormat, {{TableFormat::delimited, "delimited"},
                                           {TableFormat::libsvm, "libsvm"},
                                           {TableFormat::arff, "arff"}})

static void to_json(nlohmann::json& json, ColumnRole role) { json = to_string(role); }

static void from_json(const nlohmann::json& json, ColumnRole& role) {
  for (role = ColumnRole::numeric; json != to_string(role);
       role = static_cast<ColumnRole>(static_cast<int>(role) + 1)) {
    if (role == ColumnRole::switched_off) throw BadInput("a column has an unknown role");
  }
}

/// Calls visit(key, member) for each.
static void for_each_member(auto visit) {
  visit("name", &EncodedColumn::name);
  visit("role", &EncodedColumn::role);
  visit("offset", &EncodedColumn::offset);
  visit("scale", &EncodedColumn::scale);
  visit("categories", &EncodedColumn::categories);
  visit("blank_features", &EncodedColumn::blank_features);
  visit("unit", &EncodedColumn::unit);
}

/// Members that have their defaults are left out, since a table may have a great many columns.
static void to_json(nlohmann::json& json, const EncodedColumn& column) {
  static const EncodedColumn usual;
  for_each_member([&](const char* key, auto member) {
    if (column.*member != usual.*member) json[key] = column.*member;
  });
}

static void from_json(const nlohmann::json& json, EncodedColumn& column) {
  for_each_member([&](const char* key, auto member) {
    if (const auto found = json.find(key); found != json.end()) found->get_to(column.*member);
  });
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoding, format, has_header, label, label_position, columns, standardised,
                                   decimal_mark, mostly_zeros)

namespace svm {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, gamma, mix, degree, offset, scale)
}

namespace {

using Json = nlohmann::json;

void require(bool holds) {
  if (!holds) throw BadInput("its parts do not fit each other");
}

void check(const TableModel& model) {
  const Encoding& encoding = model.encoding;
  require(encoding.features() > 0 && encoding.label_position >= 0 &&
          encoding.label_position <= std::ssize(encoding.columns));
  for (const EncodedColumn& column : encoding.columns) {
    if (column.role == ColumnRole::numeric) require(column.features() == 1 && column.scale > 0);
    if (column.role == ColumnRole::categorical)
      require(column.features() == std::ssize(column.categories) &&
              std::ranges::is_sorted(column.categories));
  }
  require(model.classes.size() == model.machine.classes() &&
          model.classes.categories.size() == model.classes.names.size());
  svm::check(model.machine);
}

/// The container holds only floats, which count exactly as far as `max_features`.
int whole(float number) {
  require(number >= 0 && number <= max_features && number == std::floor(number));
  return static_cast<int>(number);
}

void add_vectors(TensorFile& file, const svm::Features& vectors) {
  if (!vectors.is_sparse()) {
    file.tensors.push_back({"support_vectors", {vectors.rows(), vectors.columns}, vectors.values});
    return;
  }
  std::vector<float> lengths(vectors.rows());
  for (int row = 0; row < vectors.rows(); ++row) lengths[row] = static_cast<float>(vectors.row(row).size());
  file.tensors.push_back({"support_lengths", {vectors.rows()}, lengths});
  file.tensors.push_back({"support_values", {std::ssize(vectors.values)}, vectors.values});
  file.tensors.push_back({"support_features",
                          {std::ssize(vectors.indices)},
                          std::vector<float>(vectors.indices.begin(), vectors.indices.end())});
}

std::vector<float>* find_tensor(TensorFile& file, std::string_view name) {
  const auto found = std::ranges::find(file.tensors, name, &NamedTensor::name);
  return found == file.tensors.end() ? nullptr : &found->values;
}

std::vector<float> take_tensor(TensorFile& file, std::string_view name) {
  std::vector<float>* values = find_tensor(file, name);
  if (values == nullptr) throw BadInput(fmt::format("it has no tensor {}", name));
  return std::move(*values);
}

svm::Features take_vectors(TensorFile& file, int features) {
  if (find_tensor(file, "support_lengths") == nullptr)
    return {features, take_tensor(file, "support_vectors")};
  svm::Features vectors{features, take_tensor(file, "support_values"), {}, {0}};
  for (const float index : take_tensor(file, "support_features")) vectors.indices.push_back(whole(index));
  for (const float length : take_tensor(file, "support_lengths"))
    vectors.starts.push_back(vectors.starts.back() + whole(length));
  return vectors;
}

TableModel model_of(TensorFile file) {
  if (file.metadata["kind"] != "svm") throw BadInput("it does not hold a support vector machine");
  const auto value = [&](const char* key) { return parse_json(file.metadata[key]); };
  TableModel model{value("encoding"), {value("classes"), value("class_categories")}};
  svm::Model& machine = model.machine;
  machine.setting = {value("C"), value("kernel")};
  machine.vectors = take_vectors(file, model.encoding.features());
  value("support_counts").get_to(machine.counts);
  value("rho").get_to(machine.rho);
  const std::vector<float> heads = take_tensor(file, "coefficients");
  const std::vector<float> rests = take_tensor(file, "coefficient_rests");
  machine.coefficients.assign(heads.begin(), heads.end());
  require(rests.size() == machine.coefficients.size());
  std::ranges::transform(machine.coefficients, rests, machine.coefficients.begin(), std::plus());
  check(model);
  return model;
}

}  // namespace

std::vector<int> predict_rows(const TableModel& model, const DataTable& table, std::span<const int> rows,
                              std::vector<std::string>* notes) {
  std::vector<int> classes;
  encode_in_batches(model.encoding, table, rows, notes,
                    [&](std::span<const int> /*rows*/, const svm::Features& features) {
                      std::ranges::copy(svm::predict(model.machine, features), std::back_inserter(classes));
                    });
  return classes;
}

void write_table_model(const std::filesystem::path& path, const TableModel& model) {
  const svm::Model& machine = model.machine;
  // Large coefficients cancel, so each is kept as the sum of two floats.
  NamedTensor coefficients{"coefficients", {machine.classes() - 1, machine.vectors.rows()}};
  NamedTensor rests{"coefficient_rests", coefficients.shape};
  for (const double coefficient : machine.coefficients) {
    coefficients.values.push_back(static_cast<float>(coefficient));
    rests.values.push_back(static_cast<float>(coefficient - coefficients.values.back()));
  }
  TensorFile file;
  file.metadata = {{"kind", "svm"},
                   {"classes", classes_as_json(model)},
                   {"class_categories", Json(model.classes.categories).dump()},
                   {"encoding", Json(model.encoding).dump()},
                   {"C", Json(machine.setting.cost).dump()},
                   {"kernel", Json(machine.setting.kernel).dump()},
                   {"support_counts", Json(machine.counts).dump()},
                   {"rho", Json(machine.rho).dump()}};
  file.tensors.push_back(std::move(coefficients));
  file.tensors.push_back(std::move(rests));
  add_vectors(file, machine.vectors);
  write_tensor_file(path, file);
}

TableModel read_table_model(const std::filesystem::path& path) {
  TableModel model;
  interpret_tensor_file(path, [&](TensorFile file) { model = model_of(std::move(file)); });
  return model;
}

std::string classes_as_json(const TableModel& model) { return Json(model.classes.names).dump(); }

std::string columns_as_json(const TableModel& model) {
  Json columns = Json::array();
  for (const EncodedColumn& column : model.encoding.columns)
    columns.push_back({{"name", column.name}, {"role", column.role}, {"categories", column.categories}});
  return columns.dump();
}

}  // namespace brood
