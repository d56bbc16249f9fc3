// What a comparison keeps in its run's database.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ga/compare/variants.h"
#include "ga/store/run_store.h"

namespace brood {

inline constexpr std::string_view network_comparison = "compare search";
inline constexpr std::string_view svm_comparison = "compare svm";

inline bool is_comparison(std::string_view kind) {
  return kind == network_comparison || kind == svm_comparison;
}

const SettingList& settings_compared_by(std::string_view kind);

/// Those of `values` that decide what a genome's score is. Searches share scores only if they agree on all.
SettingValues scoring_settings(const SettingValues& values, std::string_view kind);

struct Contender {
  Variant variant;
  SettingValues settings;  ///< complete and planned
  int generations = 0;     ///< the most that it may take to spend the budget

  /// The seed of its search in that replication. It is the same for contenders with the same `seed` setting.
  std::uint64_t seed(int replication) const;
};

/// A search as it stood after so many evaluations.
struct Standing {
  int evaluations = 0;
  double best = 0;                        ///< the fitness of the genome that it would return
  std::optional<double> population_best;  ///< likewise, among the generation's survivors

  bool operator==(const Standing&) const = default;
};

/// One contender's search in one replication.
struct Trial {
  std::vector<Standing> generations;
  std::vector<Standing> improvements;  ///< each time that the best genome changed

  bool operator==(const Trial&) const = default;
};

struct Comparison {
  std::string kind;
  Variation variation;
  std::vector<Contender> contenders;
  int replications = 0;
  int budget = 0;                          ///< of evaluations, for each search
  std::vector<std::vector<Trial>> trials;  ///< of the replications that have ended, by contender
  std::int64_t evaluations = 0;            ///< in those, counting a shared one once
};

/// All but the trials, for a new run.
Facts comparison_facts(const Comparison& comparison);

/// Stores the trials from that replication on, and the count of evaluations. All of it is stored, or none.
void store_trials(RunStore& store, const Comparison& comparison, int first_replication);

/// Throws BadInput if the run is not a comparison.
Comparison stored_comparison(RunStore& store);

}  // namespace brood
