// What an SVM run keeps in its store besides the search, so that a report needs neither the table nor a
// device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ga/store/run_store.h"
#include "ga/svm/space.h"

namespace brood {

/// From rows that had no part in choosing the setting that classified them.
struct Estimate {
  std::string method;  ///< "test table", "held-out rows" or "nested folds"
  int rows = 0;
  double accuracy = 0;
  double balanced_accuracy = 0;
  Interval interval;  ///< of the accuracy, at 95%
};

/// `confusion` must not be empty.
Estimate estimate_from(std::string method, std::span<const Confusion> confusion);

struct SvmResult {
  std::string genome;
  svm::Setting best;
  Status status = Status::ok;
  double cv_accuracy = 0;  ///< the search chose by these two, so they flatter
  double cv_balanced_accuracy = 0;
  std::optional<Estimate> estimate;
  std::vector<std::string> switched_off;  ///< columns
  int features = 0;
  int support_vectors = 0;
  int generations = 0;
  int evaluations = 0;  ///< distinct settings
};

/// The facts `classes`, `summary` and those that `stored_svm_space` reads.
Facts svm_facts(const std::vector<std::string>& classes, const std::vector<std::string>& summary,
                const SvmSpace& space);
SvmSpace stored_svm_space(RunStore& store);

/// `confusion` is the estimate's, and becomes that of `RunStore::result`.
void store_svm_result(RunStore& store, const SvmResult& result, const std::vector<Confusion>& confusion);
/// Nothing until the run has ended, and while it is being extended.
std::optional<SvmResult> stored_svm_result(RunStore& store);

/// The predictions for one outer fold, if they were made with the run's present number of generations.
std::optional<std::vector<int>> stored_outer_fold(RunStore& store, int fold);
void store_outer_fold(RunStore& store, int fold, const std::vector<int>& predictions);

}  // namespace brood
