#include "engine/table/libsvm_export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/table/formats.h"
#include "engine/table/numbers.h"

namespace brood {
namespace {

struct SparseFeature {
  int index = 0;     ///< LIBSVM's
  int position = 0;  ///< in the encoding
  double offset = 0;
  double scale = 1;
};

/// In the order of their indices.
std::vector<SparseFeature> sparse_features(const Encoding& encoding) {
  const bool from_zero =
      encoding.format == TableFormat::libsvm && encoding.columns.front().name == libsvm_column_name(0);
  int index = from_zero ? 0 : 1;
  int category_index = index + static_cast<int>(encoding.columns.size());
  std::vector<SparseFeature> features;
  for (const EncodedColumn& column : encoding.columns) {
    for (int own = 0; own < column.features(); ++own) {
      features.push_back({column.role == ColumnRole::numeric ? index : category_index++,
                          static_cast<int>(features.size()), column.offset, column.scale});
    }
    ++index;
  }
  std::ranges::sort(features, {}, &SparseFeature::index);
  return features;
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

void append_line(std::string& text, const std::vector<SparseFeature>& features, std::span<const float> row) {
  for (const SparseFeature& feature : features) {
    if (row[feature.position] != 0)
      fmt::format_to(std::back_inserter(text), "{}:{} ", feature.index, row[feature.position]);
  }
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
  const std::vector<SparseFeature> features = sparse_features(model.encoding);
  const auto end = std::back_inserter(text);
  for (std::size_t vector = 0; vector < vectors; ++vector) {
    for (int other = 0; other + 1 < machine.classes(); ++other)
      fmt::format_to(end, "{} ", machine.coefficients[other * vectors + vector]);
    append_line(text, features, machine.vectors.row(static_cast<int>(vector)));
  }
  return text;
}

std::string libsvm_data_text(const TableModel& model, const svm::Features& rows,
                             std::span<const int> labels) {
  const std::vector<SparseFeature> features = sparse_features(model.encoding);
  const std::vector<int> numbers = integer_labels(model.classes);
  const std::int64_t unknown = std::int64_t{std::ranges::max(numbers)} + 1;
  std::string text;
  for (int row = 0; row < rows.rows(); ++row) {
    const bool known = labels[row] != no_label && labels[row] < model.classes.size();
    text += fmt::format("{} ", known ? numbers[labels[row]] : unknown);
    append_line(text, features, rows.row(row));
  }
  return text;
}

std::string libsvm_range_text(const Encoding& encoding) {
  // svm-scale maps each range onto [-1, 1], and goes on linearly outside it.
  std::string text = "x\n-1 1\n";
  for (const SparseFeature& feature : sparse_features(encoding))
    text += fmt::format("{} {} {}\n", feature.index, feature.offset - feature.scale,
                        feature.offset + feature.scale);
  return text;
}

}  // namespace brood
