#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "kernels/svm/cpu/kernel_matrix.h"
#include "kernels/svm/problem.h"

namespace brood::svm {

struct WorkingSet;

/// Solves one problem at a time on the calling thread.
class CoreSolver {
 public:
  /// For problems of up to this many rows.
  explicit CoreSolver(int rows);
  static std::int64_t bytes(const Features& features, int rows);

  /// Returns early, and not ended, once `stop` is set.
  Progress solve(const Problem& problem, KernelMatrix& matrix, const std::atomic<bool>& stop);

 private:
  std::shared_ptr<WorkingSet> set_;
  std::shared_ptr<Trail> trail_;
  std::shared_ptr<float> member_values_;
  KernelMatrix::Reader reader_;
};

}  // namespace brood::svm
