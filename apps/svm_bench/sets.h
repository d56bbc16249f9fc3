// Training sets for comparing brood with LIBSVM.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/svm/solver.h"

namespace brood::svm_bench {

/// Each class is three normal clusters that overlap the others'. Later classes are rarer, and features have a
/// variance near 1.
svm::TrainingSet generate_set(int rows, int columns, int classes, std::uint64_t seed = 0);

svm::TrainingSet rows_where(const svm::TrainingSet& set, const std::function<bool(int row)>& keep);

}  // namespace brood::svm_bench
