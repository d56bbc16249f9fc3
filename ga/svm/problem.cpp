#include "ga/svm/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/table/copies.h"
#include "engine/table/folds.h"
#include "kernels/errors.h"

namespace brood {
namespace {

void read_labels(LabelledTable& data) {
  data.labels = labels_of(data.table, data.label, data.classes);
  for (int row = 0; row < data.table.rows(); ++row) {
    if (data.labels[row] != no_label) data.rows.push_back(row);
  }
}

std::vector<double> weights_of(const ClassWeights& choice, const LabelledTable& data,
                               std::span<const int> rows) {
  const Classes& classes = data.classes;
  std::vector<double> weights(classes.size(), 1);
  const std::vector<int> sizes = data.class_sizes(rows);
  for (int label = 0; choice.balanced && label < classes.size(); ++label)
    weights[label] = static_cast<double>(rows.size()) / classes.size() / std::max(sizes[label], 1);
  for (const auto& [typed, weight] : choice.named) {
    const std::string name = composed(typed).value_or(typed);
    int label = 0;
    while (label < classes.size() && name != classes.names[label] && name != classes.categories[label])
      ++label;
    if (label == classes.size())
      throw BadInput(fmt::format("class-weights: there is no class '{}'; the classes are {}", name,
                                 listed(classes.names)));
    weights[label] = weight;
  }
  return weights;
}

std::vector<double> variances_of(const svm::Features& features) {
  const int rows = features.rows();
  std::vector<double> means(features.columns);
  std::vector<int> left_out(features.columns, rows);
  for (int row = 0; row < rows; ++row) {
    features.for_each(row, [&](int column, double value) {
      means[column] += value / rows;
      --left_out[column];
    });
  }
  std::vector<double> variances(features.columns);
  const auto add = [&](int column, double value, int times) {
    variances[column] += times * (value - means[column]) * (value - means[column]) / rows;
  };
  for (int column = 0; column < features.columns; ++column) add(column, 0, left_out[column]);
  for (int row = 0; row < rows; ++row)
    features.for_each(row, [&](int column, double value) { add(column, value, 1); });
  return variances;
}

std::vector<FeatureGroup> feature_groups(const Encoding& encoding, const svm::Features& features) {
  const std::vector<double> variances = variances_of(features);
  std::vector<FeatureGroup> groups;
  auto first = variances.begin();
  for (const EncodedColumn& column : encoding.columns) {
    if (!column.is_used()) continue;
    const bool unit = column.role == ColumnRole::numeric && encoding.standardised && !encoding.mostly_zeros;
    groups.push_back({column.features(), unit ? 1 : std::accumulate(first, first + column.features(), 0.0)});
    first += column.features();
  }
  return groups;
}

}  // namespace

std::vector<int> LabelledTable::labels_in(std::span<const int> some_rows) const {
  std::vector<int> own(some_rows.size());
  std::ranges::transform(some_rows, own.begin(), [&](int row) { return labels[row]; });
  return own;
}

std::vector<int> LabelledTable::class_sizes(std::span<const int> some_rows) const {
  std::vector<int> sizes(classes.size());
  for (const int row : some_rows) ++sizes[labels[row]];
  return sizes;
}

std::vector<int> LabelledTable::originals_in(std::span<const int> some_rows, const Encoding& encoding) const {
  return find_originals(table, encoding, some_rows, classes.size());
}

LabelledTable read_training_table(const std::filesystem::path& path, const SvmSettings& settings) {
  LabelledTable data{read_table(path, settings.reading)};
  data.label = choose_label(data.table, settings.label);
  data.classes = find_classes(data.table, data.label);
  read_labels(data);
  return data;
}

LabelledTable read_test_table(const std::filesystem::path& path, const LabelledTable& training,
                              const Encoding& encoding, const SvmSettings& settings) {
  TableOptions options = options_for(encoding);
  options.decimal_comma = settings.reading.decimal_comma;
  LabelledTable test{.table = read_table(path, options), .classes = training.classes};
  const std::optional<int> label = find_label(encoding, test.table);
  if (!label)
    throw BadInput(fmt::format("{}: a test table needs the label, '{}'", path.string(), encoding.label));
  test.label = *label;
  read_labels(test);
  if (std::ranges::none_of(test.rows, [&](int row) { return test.labels[row] < training.classes.size(); })) {
    throw BadInput(fmt::format("{}: no row has one of the training table's classes, which are {}",
                               path.string(), listed(training.classes.names)));
  }
  return test;
}

Division divide_rows(const LabelledTable& data, const SvmSettings& settings) {
  // Of this encoding only the columns in use matter.
  Division division{
      data.originals_in(data.rows, fit_encoding(data.table, data.label, data.rows, settings.encoding))};
  // Copies go by their original's label, so that those whose labels conflict are held out like any others.
  const std::vector<int> labels = data.labels_in(data.rows);
  std::vector<int> strata(labels.size());
  std::ranges::transform(division.originals, strata.begin(), [&](int original) { return labels[original]; });
  const double share = settings.outer_folds == 0 ? settings.holdout : 0;
  Split& split = division.split = split_stratified(
      strata, data.classes.size(), {.validation_share = share, .seed = settings.seed}, division.originals);
  for (const int place : split.validation) {
    if (division.originals[place] == place) division.tested.push_back(data.rows[place]);
  }
  for (int& row : split.training) row = data.rows[row];
  for (int& row : split.validation) row = data.rows[row];
  return division;
}

svm::TrainingSet training_set(const LabelledTable& data, std::span<const int> rows, const Encoding& encoding,
                              const ClassWeights& weights) {
  return {encode(encoding, data.table, rows), data.labels_in(rows), data.classes.size(),
          weights_of(weights, data, rows)};
}

SearchProblem pose_search(const LabelledTable& data, std::span<const int> rows, const SvmSettings& settings) {
  SearchProblem problem{fit_encoding(data.table, data.label, rows, settings.encoding)};
  std::vector<int> sample =
      stratified_sample(data.labels_in(rows),
                        settings.search_rows > 0 ? settings.search_rows : data.table.rows(), settings.seed);
  for (int& row : sample) row = rows[row];
  problem.set = training_set(data, sample, problem.encoding, settings.weights);
  problem.originals = data.originals_in(sample, problem.encoding);
  problem.groups = feature_groups(problem.encoding, problem.set.features);
  return problem;
}

}  // namespace brood
