#include "engine/table/libsvm_export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "engine/table/formats.h"
#include "engine/table/numbers.h"

namespace brood {
namespace {

bool counts_from_zero(const Encoding& encoding) {
  return encoding.format == TableFormat::libsvm && encoding.columns.front().name == libsvm_column_name(0);
}

/// LIBSVM's index of each of the encoding's features.
std::vector<int> indices_of(const Encoding& encoding) {
  int index = counts_from_zero(encoding) ? 0 : 1;
  int category_index = index + static_cast<int>(encoding.columns.size());
  std::vector<int> indices;
  for (const EncodedColumn& column : encoding.columns) {
    for (int own = 0; own < column.features(); ++own)
      indices.push_back(column.role == ColumnRole::numeric ? index : category_index++);
    ++index;
  }
  return indices;
}

std::vector<int> integer_labels(const Classes& classes) {
  std::vector<int> labels;
  for (const std::string& category : classes.categories) {
    const double number = plain_number(category).value_or(NAN);
    if (number == std::floor(number) && std::abs(number) <= std::numeric_limits<int>::max())
      labels.push_back(static_cast<int>(number));
  }
  if (std::ssize(labels) < classes.size()) {
    labels.resize(classes.size());
    std::iota(labels.begin(), labels.end(), 0);
  }
  return labels;
}

void append_line(std::string& text, const std::vector<int>& indices, const svm::Features& rows, int row) {
  std::vector<std::pair<int, float>> entries;
  rows.for_each(row, [&](int feature, float value) {
    if (value != 0) entries.emplace_back(indices[feature], value);
  });
  std::ranges::sort(entries);
  for (const auto& [index, value] : entries) fmt::format_to(std::back_inserter(text), "{}:{} ", index, value);
  text += '\n';
}

}  // namespace

bool libsvm_has(const svm::Kernel& kernel) { return kernel.mix == 0 || kernel.mix == 1; }

std::string libsvm_model_text(const TableModel& model) {
  const svm::Model& machine = model.machine;
  const svm::Kernel& kernel = machine.setting.kernel;
  const std::size_t vectors = machine.vectors.rows();
  std::string text = fmt::format(
      "svm_type c_svc\nkernel_type {}\nnr_class {}\ntotal_sv {}\nrho {}\nlabel {}\nnr_sv {}\nSV\n",
      kernel.mix == 1 ? fmt::format("rbf\ngamma {}", kernel.gamma)
                      : fmt::format("polynomial\ndegree {}\ngamma {}\ncoef0 {}", kernel.degree, kernel.scale,
                                    kernel.offset),
      machine.classes(), vectors, fmt::join(machine.rho, " "), fmt::join(integer_labels(model.classes), " "),
      fmt::join(machine.counts, " "));
  const std::vector<int> indices = indices_of(model.encoding);
  const auto end = std::back_inserter(text);
  for (std::size_t vector = 0; vector < vectors; ++vector) {
    for (int other = 0; other + 1 < machine.classes(); ++other)
      fmt::format_to(end, "{} ", machine.coefficients[other * vectors + vector]);
    append_line(text, indices, machine.vectors, static_cast<int>(vector));
  }
  return text;
}

std::string libsvm_data_text(const TableModel& model, const svm::Features& rows,
                             std::span<const int> labels) {
  const std::vector<int> indices = indices_of(model.encoding);
  const std::vector<int> numbers = integer_labels(model.classes);
  const std::int64_t unknown = std::int64_t{std::ranges::max(numbers)} + 1;
  std::string text;
  for (int row = 0; row < rows.rows(); ++row) {
    const bool known = labels[row] != no_label && labels[row] < model.classes.size();
    text += fmt::format("{} ", known ? numbers[labels[row]] : unknown);
    append_line(text, indices, rows, row);
  }
  return text;
}

std::optional<std::string> libsvm_range_text(const Encoding& encoding) {
  if (counts_from_zero(encoding)) return std::nullopt;
  const std::vector<int> indices = indices_of(encoding);
  std::map<int, const EncodedColumn*> columns;
  for (const EncodedColumn& column : encoding.columns) {
    for (int own = 0; own < column.features(); ++own) columns.emplace(indices[columns.size()], &column);
  }
  // svm-scale maps each range onto [-1, 1], and goes on linearly outside it.
  std::string text = "x\n-1 1\n";
  for (const auto& [index, column] : columns)
    text += fmt::format("{} {} {}\n", index, column->offset - column->scale, column->offset + column->scale);
  return text;
}

}  // namespace brood
