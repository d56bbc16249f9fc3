// Replicated searches with some settings varied, kept in a folder so that they can be stopped and resumed.
#pragma once

#include "ga/compare/record.h"
#include "ga/network/run.h"

namespace brood {

inline constexpr int max_replications = 10'000;

struct NewComparison {
  std::string kind;  ///< `network_comparison` or `svm_comparison`
  std::filesystem::path folder;
  std::filesystem::path data;  ///< images, a replay table, or a table for SVMs
  SettingValues settings;      ///< those that differ from the preset; a variant's own go over them
  Variation variation;
  int replications = 30;      ///< at least 2
  std::optional<int> budget;  ///< else the least population × generations of any variant
  std::string device_names;   ///< stored, as the default for resuming
};

/// These promise what `start_run` and `resume_run` do. `replications` is a new total.
Comparison start_comparison(const NewComparison& request, const Hardware& hardware, Reporter& reporter);
Comparison resume_comparison(const Resumption& request, std::optional<int> replications,
                             const Hardware& hardware, Reporter& reporter);

}  // namespace brood
