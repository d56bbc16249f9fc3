// Each measurement prints its figures, and returns whether brood met its mark.
#pragma once

#include <string>

#include "engine/svm/solver.h"

namespace brood::svm_bench {

struct Bench {
  Device& device;
  svm::Options options;
  int peer_folds = 10;  ///< that LIBSVM runs
  bool each_setting = false;
};

/// `source` is FILE, FILE:LABEL, or generated:ROWSxCOLUMNSxCLASSES. At most `most_rows` are kept, evenly
/// spaced.
svm::TrainingSet load_set(const std::string& source, int most_rows);

/// Twenty settings in ten folds, timed beside LIBSVM.
bool measure_speed(const Bench& bench, const svm::TrainingSet& set);
/// Objectives and predictions beside LIBSVM's, at each corner of the search's ranges where it converges.
bool measure_agreement(const Bench& bench, const svm::TrainingSet& set);
/// The process's peak memory, for one setting in ten folds.
bool measure_memory(const Bench& bench, const svm::TrainingSet& set);

}  // namespace brood::svm_bench
