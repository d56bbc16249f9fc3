// LIBSVM, with its shrinking on, its default tolerance and a cache that holds every row.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/svm/solver.h"

namespace brood::svm_bench {

/// A mixture is given to LIBSVM as a precomputed kernel, which takes 16 bytes for each pair of rows.
class Libsvm {
 public:
  /// Trains.
  Libsvm(const svm::TrainingSet& set, const svm::Setting& setting);
  ~Libsvm();
  Libsvm(const Libsvm&) = delete;
  Libsvm& operator=(const Libsvm&) = delete;

  std::vector<int> predict(const svm::Features& rows) const;
  /// Only if every class had rows.
  svm::Model model() const;
  std::int64_t iterations() const;
  /// Whether every pair stopped before 10,000,000 iterations, which is its cap up to 100,000 rows.
  bool converged() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// For each setting, as Solver::cross_validate gives it, with the folds of all settings spread over the
/// threads.
std::vector<svm::Validation> libsvm_cross_validate(const svm::TrainingSet& set,
                                                   std::span<const svm::Setting> settings,
                                                   std::span<const int> folds, int threads);

/// The textbook formula, in double.
double plain_kernel(const svm::Setting& setting, std::span<const float> u, std::span<const float> v);

/// Each pair's dual objective, from the model's coefficients and `plain_kernel`.
std::vector<double> dual_objectives(const svm::Model& model);

}  // namespace brood::svm_bench
