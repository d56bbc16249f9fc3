// Scores settings on one training set and one division into folds.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "ga/store/final_result.h"
#include "ga/store/sitting.h"
#include "ga/svm/settings.h"

namespace brood {

using OnProgress = std::function<void(double done)>;

struct CrossValidation {
  svm::Effort effort;
  std::vector<Confusion> confusion;
  int features = 0;
};

/// A score's `parameters` are its features, and its `flops` the solver's iterations.
Score score_of(const CrossValidation& validation, bool balanced_fitness);

/// Remembers every result, so searches that share it share their evaluations.
class CrossValidator {
 public:
  /// Takes the folds, the seed and the solver's options from `settings`. The device must outlive it.
  /// `originals` keeps copies of a row in one fold.
  CrossValidator(Device& device, svm::TrainingSet set, const SvmSettings& settings,
                 std::span<const int> originals = {});

  /// Solves those that are new, all at once. `on_result` hears of each index once, as it ends.
  void validate(
      std::span<const svm::Setting> settings,
      const std::function<void(int index, const CrossValidation&)>& on_result,
      const OnProgress& on_progress = [](double) {});
  CrossValidation validate(const svm::Setting& setting);

  /// Calls `on_score` once for each distinct genome.
  void score(
      std::vector<std::string> genomes, const SvmSpace& space, bool balanced_fitness, const OnScore& on_score,
      const OnProgress& on_progress = [](double) {});
  /// For a search that stores nothing.
  void score(
      Population& population, const SvmSpace& space, bool balanced_fitness,
      const OnProgress& on_progress = [](double) {});

 private:
  std::vector<int> labels_;
  int features_;
  std::vector<int> folds_;
  svm::Solver solver_;
  std::map<svm::Setting, CrossValidation> known_;
};

}  // namespace brood
