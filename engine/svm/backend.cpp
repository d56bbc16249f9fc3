#include "engine/svm/backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/errors.h"

namespace brood::svm {

SortedSet::SortedSet(TrainingSet set)
    : given_rows(set.labels.size()), class_weights(std::move(set.class_weights)) {
  class_weights.resize(set.classes, 1);
  std::vector<int> starts(set.classes + 1);
  for (const int label : set.labels) ++starts[label + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  for (int row = 0; row < std::ssize(set.labels); ++row) given_rows[next[set.labels[row]]++] = row;

  features = set.features.select(given_rows, used_columns({}, set.features.columns));
  for (const int row : given_rows) labels.push_back(set.labels[row]);
  for (int positive = 0; positive < set.classes; ++positive) {
    for (int negative = positive + 1; negative < set.classes; ++negative) {
      const int positives = starts[positive + 1] - starts[positive];
      const int count = positives + starts[negative + 1] - starts[negative];
      pairs.push_back({positive, negative, {count, positives, starts[positive], starts[negative]}});
      largest_pair = std::max(largest_pair, count);
    }
  }
}

std::vector<double> SortedSet::norms(std::span<const int> columns) const {
  std::vector<double> sums(features.rows());
  for (int row = 0; row < std::ssize(sums); ++row) sums[row] = features.norm(row, columns);
  return sums;
}

std::vector<int> consecutive(int first, int end) {
  std::vector<int> numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

std::vector<int> used_columns(const Setting& setting, int columns) {
  std::vector<int> used;
  for (int column = 0; column < columns; ++column) {
    if (setting.mask.empty() || setting.mask[column] != 0) used.push_back(column);
  }
  return used;
}

bool Batch::uses_all_columns(int setting) const { return std::ranges::count(settings[setting].mask, 0) == 0; }

bool Batch::wants_products() const {
  for (int setting = 0; setting < std::ssize(settings); ++setting) {
    if (uses_all_columns(setting)) return set.worth_storing_products();
  }
  return false;
}

Problem Batch::problem(std::int64_t job, int part) const {
  const ClassPair& pair = set.pairs[pair_of(job)];
  const double cost = settings[setting_of(job)].cost;
  const std::int64_t usual_cap = std::max<std::int64_t>(300'000, std::int64_t{100} * pair.rows.count);
  return {.rows = pair.rows,
          .bounds = {pair.rows.positives, cost * set.class_weights[pair.positive],
                     cost * set.class_weights[pair.negative]},
          .folds = folds.data(),
          .held_out_fold = part == seed_part() ? no_fold : part,
          .tolerance = options.tolerance,
          .iteration_cap = options.iteration_cap > 0 ? options.iteration_cap : usual_cap};
}

void offer_seed(Problem& problem, Variables seed, const Progress& progress) {
  if (progress.stage != Stage::converged) return;
  problem.seed = seed;
  problem.seed_iterations = progress.iterations;
}

void require_memory(const Batch& batch, std::int64_t bytes) {
  if (bytes <= batch.options.memory_bytes) return;
  throw OutOfMemory(
      fmt::format("the SVM solver needs at least {} MiB for this table, and its limit is {} MiB",
                  (bytes >> 20) + 1, batch.options.memory_bytes >> 20));
}

}  // namespace brood::svm
