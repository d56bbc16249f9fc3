#include "ga/svm/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/table/copies.h"
#include "kernels/errors.h"

namespace brood {
namespace {

void read_labels(LabelledTable& data) {
  data.labels = labels_of(data.table, data.label, data.classes);
  for (int row = 0; row < data.table.rows(); ++row) {
    if (data.labels[row] != no_label) data.rows.push_back(row);
  }
}

std::vector<int> class_sizes(std::span<const int> labels, const Classes& classes) {
  std::vector<int> sizes(classes.size());
  for (const int label : labels) ++sizes[label];
  return sizes;
}

std::vector<double> weights_of(const ClassWeights& choice, std::span<const int> labels,
                               const Classes& classes) {
  std::vector<double> weights(classes.size(), 1);
  const std::vector<int> sizes = class_sizes(labels, classes);
  for (int label = 0; choice.balanced && label < classes.size(); ++label)
    weights[label] = static_cast<double>(labels.size()) / classes.size() / std::max(sizes[label], 1);
  for (const auto& [name, weight] : choice.named) {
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

void summarise_classes(const LabelledTable& data, const SvmSettings& settings,
                       std::vector<std::string>& lines) {
  const std::vector<int> sizes = class_sizes(data.labels_in(data.rows), data.classes);
  std::vector<std::string> all;
  std::vector<std::string> small;
  std::vector<std::string> alike;
  std::map<std::string, std::string> spellings;
  for (int label = 0; label < data.classes.size(); ++label) {
    const std::string& name = data.classes.names[label];
    all.push_back(fmt::format("{} ({})", name, sizes[label]));
    if (sizes[label] < settings.folds) small.push_back(all.back());
    const auto [first, is_new] = spellings.try_emplace(folded(name), name);
    if (!is_new && first->first.size() > 1 &&
        std::isdigit(static_cast<unsigned char>(first->first.front())) == 0)
      alike.push_back(fmt::format("'{}' and '{}'", first->second, name));
  }
  lines.push_back(fmt::format("label: {}{}", data.table.columns[data.label].name,
                              settings.label.empty() ? " (--label chooses another)" : ""));
  lines.push_back(fmt::format("{} classes: {}", all.size(), listed(all)));
  if (!small.empty())
    lines.push_back("classes with fewer rows than folds, whose scores are unsure: " + listed(small));
  if (!alike.empty()) lines.push_back("classes that are spelt alike but kept apart: " + listed(alike));
  if (std::ranges::max(sizes) >= 0.9 * static_cast<double>(data.rows.size()) && !settings.balanced_fitness)
    lines.emplace_back(
        "one class has nearly all rows; consider --fitness balanced-accuracy --class-weights balanced");
  if (const auto unlabelled = data.table.rows() - std::ssize(data.rows); unlabelled > 0)
    lines.push_back(fmt::format("rows left out for having no label: {}", unlabelled));
}

}  // namespace

std::vector<int> LabelledTable::labels_in(std::span<const int> some_rows) const {
  std::vector<int> own(some_rows.size());
  std::ranges::transform(some_rows, own.begin(), [&](int row) { return labels[row]; });
  return own;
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

std::vector<int> find_row_originals(const LabelledTable& data, const SvmSettings& settings) {
  // Of this encoding only the columns in use matter.
  return data.originals_in(data.rows, fit_encoding(data.table, data.label, data.rows, settings.encoding));
}

Split hold_out(const LabelledTable& data, std::span<const int> originals, double share, std::uint64_t seed) {
  // Copies go by their original's label, so that those whose labels conflict are held out like any others.
  const std::vector<int> labels = data.labels_in(data.rows);
  std::vector<int> strata(labels.size());
  std::ranges::transform(originals, strata.begin(), [&](int original) { return labels[original]; });
  Split split =
      split_stratified(strata, data.classes.size(), {.validation_share = share, .seed = seed}, originals);
  for (int& row : split.training) row = data.rows[row];
  for (int& row : split.validation) row = data.rows[row];
  return split;
}

svm::TrainingSet training_set(const LabelledTable& data, std::span<const int> rows, const Encoding& encoding,
                              const ClassWeights& weights) {
  svm::TrainingSet set{
      {encoding.features(), encode(encoding, data.table, rows)}, data.labels_in(rows), data.classes.size()};
  set.class_weights = weights_of(weights, set.labels, data.classes);
  return set;
}

std::vector<FeatureGroup> feature_groups(const Encoding& encoding, const svm::Features& features) {
  std::vector<double> means(features.columns);
  std::vector<double> variances(features.columns);
  const int rows = features.rows();
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < features.columns; ++column) {  // Welford's update
      const double step = features.row(row)[column] - means[column];
      means[column] += step / (row + 1);
      variances[column] += step * step * row / (row + 1) / rows;
    }
  }
  std::vector<FeatureGroup> groups;
  auto first = variances.begin();
  for (const EncodedColumn& column : encoding.columns) {
    if (!column.is_used()) continue;
    const bool unit = column.role == ColumnRole::numeric && encoding.standardised;
    groups.push_back({column.features(), unit ? 1 : std::accumulate(first, first + column.features(), 0.0)});
    first += column.features();
  }
  return groups;
}

std::vector<std::string> summarise(const LabelledTable& data, const Encoding& encoding,
                                   const SvmSettings& settings) {
  const DataTable& table = data.table;
  std::vector<std::string> lines{fmt::format("{} rows of {} columns give {} features", table.rows(),
                                             table.columns.size(), encoding.features())};
  lines.insert(lines.end(), table.notes.begin(), table.notes.end());
  summarise_classes(data, settings, lines);
  std::ranges::move(describe(encoding), std::back_inserter(lines));
  encode(encoding, table, data.rows, &lines);
  return lines;
}

}  // namespace brood
