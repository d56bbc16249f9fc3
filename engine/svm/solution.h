// What is kept of solved problems, and the model that they make.
#pragma once

#include <span>
#include <vector>

#include "engine/svm/backend.h"

namespace brood::svm {

/// Rows are numbered as in the sorted set.
struct Solution {
  Solution() = default;
  /// From variables on the host.
  explicit Solution(const Problem& problem);

  std::vector<int> support_rows;
  std::vector<double> coefficients;
  double rho = 0;
  double objective = 0;
  std::vector<int> lost_rows;  ///< held out, and given to the pair's other class
};

/// From a solution for each pair.
Model assemble_model(const SortedSet& set, const Setting& setting, std::span<const Solution> solutions);

/// Predicts the fold's rows, and writes their classes where the rows stood before sorting. `products` are
/// those of `Backend::host_products`.
void predict_fold(const Batch& batch, int setting, int fold, std::span<const Solution> solutions,
                  const double* products, std::span<int> predictions);

}  // namespace brood::svm
