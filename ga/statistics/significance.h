// Two-sided tests of paired samples. Each agrees with SciPy's default wherever that gives a number.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ga/statistics/summary.h"

namespace brood {

struct PairedTests {
  Summary difference;                 ///< the first less the second
  std::optional<double> effect_size;  ///< Cohen's d for pairs: the difference's mean over its deviation
  int wins = 0;
  int ties = 0;
  int losses = 0;
  double t_p = 1;                        ///< 1 if all pairs tie, and 0 if all differ by the same amount
  double wilcoxon_p = 1;                 ///< of the signed ranks, without the pairs that tie
  std::optional<double> variance_ratio;  ///< the first over the second
  double variance_p = 1;                 ///< of the F-test, which takes the samples as independent
};

/// Differences are rounded to 12 decimals, so that equal ones tie whatever they were subtracted from.
/// Throws std::invalid_argument unless the samples are equally long and `summary_of` takes them.
PairedTests paired_tests(std::span<const double> first, std::span<const double> second);

/// Holm's correction of a family of p-values, in the same order.
std::vector<double> holm_corrected(std::span<const double> p_values);

}  // namespace brood
