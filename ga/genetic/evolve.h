// The generational loop, for any kind of genome. SaMuNet, a plain GA and random search are settings of it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ga/genetic/individual.h"
#include "ga/genetic/selection.h"
#include "ga/genetic/species.h"

namespace brood {

struct Evolution {
  std::uint64_t seed = 0;
  int population = 20;
  int generations = 20;  ///< the initial population is the first
  bool breed = true;     ///< false: every generation is drawn afresh
  double crossover_probability = 0.9;
  double mutation_probability = 1;
  bool self_adaptive = true;
  int learning_period = 5;
  double strategy_floor = 0.1;
  int tournament_size = 2;  ///< for parents
  Survival survival = Survival::semi_complete;
  int elites = 0;                     ///< of `generational` survival
  bool redraw_repeats = true;         ///< no genome is born twice
  std::vector<std::string> founders;  ///< the first members of the initial population
  bool founders_only = false;         ///< they fill one generation after another, and nothing is drawn
  /// Called before each bred generation, if set. Returns the crossover probability for it.
  std::function<double(const Population& parents, int generation)> before_breeding;
  /// Asked before each generation but the first, if set. False ends the search.
  std::function<bool(int generation)> goes_on;
};

/// The state after one generation.
struct Generation {
  int index = 0;
  Population survivors;
  Individual best;  ///< of all generations so far
  std::vector<std::pair<std::string, double>> strategy_probabilities;
};

/// Fills in the score of each newborn of one generation.
using Evaluate = std::function<void(Population& newborn)>;
using Observe = std::function<void(const Generation&)>;

/// Returns the last generation, which comes early if nothing new can be bred. Each generation depends only on
/// the settings and the scores before it, so a run is resumed or extended by replaying stored scores.
Generation evolve(const Species& species, const Evolution& settings, const Evaluate& evaluate,
                  const Observe& observe);

}  // namespace brood
