#include "engine/table/table_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EncodedColumn, name, role, blanks, offset, scale, categories,
                                   blank_features, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoding, format, has_header, label, label_position, columns, standardised,
                                   decimal_mark)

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
}

TableModel model_of(TensorFile file) {
  if (file.metadata["kind"] != "svm") throw BadInput("it does not hold a support vector machine");
  const auto value = [&](const char* key) { return Json::parse(file.metadata[key]); };
  const auto tensor = [&](std::string_view name) -> std::vector<float>& {
    const auto found = std::ranges::find(file.tensors, name, &NamedTensor::name);
    require(found != file.tensors.end());
    return found->values;
  };
  TableModel model{value("encoding"), {value("classes"), value("class_categories")}};
  svm::Model& machine = model.machine;
  machine.setting = {value("C"), value("kernel")};
  machine.vectors = {model.encoding.features(), std::move(tensor("support_vectors"))};
  value("support_counts").get_to(machine.counts);
  value("rho").get_to(machine.rho);
  const std::vector<float>& rests = tensor("coefficient_rests");
  machine.coefficients.assign(tensor("coefficients").begin(), tensor("coefficients").end());
  require(rests.size() == machine.coefficients.size());
  std::ranges::transform(machine.coefficients, rests, machine.coefficients.begin(), std::plus());
  check(model);
  return model;
}

}  // namespace

std::vector<int> predict_rows(const TableModel& model, const DataTable& table, std::span<const int> rows,
                              std::vector<std::string>* notes) {
  return svm::predict(model.machine, {model.encoding.features(), encode(model.encoding, table, rows, notes)});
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
  const NamedTensor vectors{
      "support_vectors", {machine.vectors.rows(), machine.vectors.columns}, machine.vectors.values};
  const Metadata metadata{{"kind", "svm"},
                          {"classes", classes_as_json(model)},
                          {"class_categories", Json(model.classes.categories).dump()},
                          {"encoding", Json(model.encoding).dump()},
                          {"C", Json(machine.setting.cost).dump()},
                          {"kernel", Json(machine.setting.kernel).dump()},
                          {"support_counts", Json(machine.counts).dump()},
                          {"rho", Json(machine.rho).dump()}};
  write_tensor_file(path, {metadata, {coefficients, rests, vectors}});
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
