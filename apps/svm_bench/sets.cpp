#include "apps/svm_bench/sets.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/random.h"

namespace brood::svm_bench {
namespace {

double normal(std::uint64_t key) {
  const double radius = std::sqrt(-2 * std::log(1 - random_unit(random_bits(key, 0))));
  return radius * std::cos(2 * std::numbers::pi * random_unit(random_bits(key, 1)));
}

}  // namespace

svm::TrainingSet generate_set(int rows, int columns, int classes, std::uint64_t seed) {
  constexpr int clusters = 3;
  // Centres lie equally far apart however many columns there are.
  const double spread = std::min(0.85, 2 / std::sqrt(columns));
  const double noise = std::sqrt(1 - spread * spread);
  svm::TrainingSet set{.features = {columns}, .classes = classes};
  for (int row = 0; row < rows; ++row) {
    const std::uint64_t key = random_bits(random_bits(seed, 0), row);
    const auto label = static_cast<int>(classes * std::pow(random_unit(random_bits(key, 0)), 1.3));
    const std::uint64_t centre =
        random_bits(random_bits(seed, 1), label * clusters + random_below(random_bits(key, 1), clusters));
    set.labels.push_back(label);
    for (int column = 0; column < columns; ++column) {
      set.features.values.push_back(static_cast<float>(spread * normal(random_bits(centre, column)) +
                                                       noise * normal(random_bits(key, 2 + column))));
    }
  }
  return set;
}

svm::TrainingSet rows_where(const svm::TrainingSet& set, const std::function<bool(int row)>& keep) {
  svm::TrainingSet kept{{set.features.columns}, {}, set.classes, set.class_weights};
  for (int row = 0; row < set.features.rows(); ++row) {
    if (!keep(row)) continue;
    const std::span values = set.features.row(row);
    kept.features.values.insert(kept.features.values.end(), values.begin(), values.end());
    kept.labels.push_back(set.labels[row]);
  }
  return kept;
}

}  // namespace brood::svm_bench
