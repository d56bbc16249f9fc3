// What the trials of a comparison say: see docs/compare.md.
#pragma once

#include "ga/compare/record.h"
#include "ga/statistics/significance.h"

namespace brood {

/// The best fitness over the replications, at one generation or one count of evaluations. A search that has
/// ended before then counts with its last.
struct Stage {
  int at = 0;
  Summary best;
};

struct Performance {
  Summary best;
  std::optional<Summary> population_best;  ///< of the last generation; nothing if one had no fitness
  double evaluations = 0;                  ///< the mean
  double generations = 0;
  std::vector<Stage> by_generation;
  std::vector<Stage> by_evaluations;  ///< at no more than 100 counts
};

struct Pairing {
  int first = 0;  ///< a contender
  int second = 0;
  PairedTests tests;
  /// With Holm's correction for the number of pairs.
  double t_holm = 1;
  double wilcoxon_holm = 1;
  double variance_holm = 1;
  std::optional<int> winner;  ///< if both corrected tests of the difference are significant at 5%
  std::string verdict;
};

struct Analysis {
  std::vector<Performance> performances;  ///< by contender
  std::vector<Pairing> pairs;             ///< on the best of the whole search
  std::vector<Pairing> population_pairs;  ///< on `population_best`; empty if any contender has none
  std::string verdict;
  std::string caveat;  ///< why the contenders may not be on equal terms; usually empty
};

/// At least two replications must have ended.
Analysis analyse(const Comparison& comparison);

}  // namespace brood
