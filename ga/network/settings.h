// The settings of a network search. Their table is in settings.cpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/data/load_options.h"
#include "engine/data/split.h"
#include "engine/recipe.h"
#include "ga/genetic/evolve.h"
#include "ga/network/species.h"
#include "ga/settings/setting_table.h"

namespace brood {

inline constexpr int max_generations = 100'000;
inline constexpr int max_length = 200;

/// A setting whose value is still `auto` leaves its field as it starts: see plan.h.
struct Settings {
  std::uint64_t seed = 0;
  LoadOptions loading;
  double time_budget = 0;  ///< seconds; 0 for none
  double work = 0;         ///< of the whole run, as cost.h counts it
  double search_share = 0;

  Evolution evolution;
  SearchSpace space;
  int designs = 0;
  double max_latency = 0;  ///< seconds; 0 for no limit
  bool balanced = false;   ///< each class counts equally
  double epochs = 1;       ///< of an evaluation
  int finalists = 0;

  Recipe recipe;  ///< all but what the fields below decide
  Range batch;
  /// Empty for `auto`.
  std::optional<bool> flip;
  std::optional<float> muon_rate;
  std::optional<int> padding;
  std::optional<int> cutout;
  std::optional<int> final_cutout;
  std::optional<double> final_epochs;

  SplitOptions split;
  double checkpoint_seconds = 0;

  /// Each `auto` is decided by the length of the training: longer ones get larger batches, smaller steps and
  /// more augmentation.
  Recipe evaluation_recipe(double length, int images, ImageShape shape) const;
  Recipe final_recipe(double length, int images, ImageShape shape) const;
  SplitOptions evaluation_split() const { return split; }
  SplitOptions final_split() const;
};

const SettingTable<Settings>& search_settings();

/// `given`, completed from the preset that it names, or else from `default_preset`.
SettingValues with_preset(SettingValues given, std::string_view default_preset);

/// `values` must be complete. Throws BadInput, naming the setting.
Settings parse_settings(const SettingValues& values);

}  // namespace brood
