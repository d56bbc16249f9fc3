// The settings of a network search. Their table is in settings.cpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/data/load_options.h"
#include "engine/data/split.h"
#include "engine/recipe.h"
#include "ga/evolve.h"
#include "ga/network_species.h"
#include "ga/setting_table.h"

namespace brood {

struct Settings {
  std::uint64_t seed = 0;
  LoadOptions loading;
  Evolution evolution;
  SearchSpace space;
  Recipe recipe;             ///< of an evaluation
  std::optional<bool> flip;  ///< empty: decided from the images
  SplitOptions split;        ///< `train_limit` is that of all training
  int search_images = 0;     ///< a further limit for evaluations; 0 for none
  double final_epochs = 0;
  int final_cutout = 0;
  double checkpoint_seconds = 0;

  Recipe final_recipe() const;
  SplitOptions evaluation_split() const;
  SplitOptions final_split() const;
};

const SettingTable<Settings>& search_settings();

/// `given`, completed from the preset that it names, or else from `default_preset`.
SettingValues with_preset(SettingValues given, std::string_view default_preset);

/// `values` must be complete. Throws BadInput, naming the setting.
Settings parse_settings(const SettingValues& values);

}  // namespace brood
