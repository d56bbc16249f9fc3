// The settings of `brood svm`.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "engine/svm/solver.h"
#include "engine/table/encoding.h"
#include "ga/genetic/evolve.h"
#include "ga/settings/setting_table.h"
#include "ga/svm/species.h"

namespace brood {

enum class SvmAlgorithm : std::uint8_t { ga, random, grid };

struct ClassWeights {
  bool balanced = false;
  std::vector<std::pair<std::string, double>> named;
};

struct SvmSettings {
  std::uint64_t seed = 0;

  std::string label;  ///< empty to let `choose_label` find it
  TableOptions reading;
  EncodingOptions encoding;

  GeneOptions genes;
  SvmAlgorithm algorithm = SvmAlgorithm::ga;
  int grid_costs = 0;
  int grid_gammas = 0;
  Evolution evolution;
  BitOperators operators;

  int folds = 10;
  int search_rows = 0;  ///< 0 for all
  bool balanced_fitness = false;
  ClassWeights weights;
  svm::Options solver;

  double holdout = 0;
  int outer_folds = 0;
  bool refit = true;
};

const SettingTable<SvmSettings>& svm_settings();

/// `given`, completed from its preset, or else from the default one.
SettingValues resolve_svm_settings(SettingValues given);

}  // namespace brood
