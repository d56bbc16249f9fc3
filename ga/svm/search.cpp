#include "ga/svm/search.h"

#include <set>

namespace brood {
namespace {

/// Shuffled, so that the best of its first generations can be compared with another search's.
std::vector<std::string> grid_of(const SvmSettings& settings, const SvmSpace& space) {
  const auto share = [](int index, int count) { return count > 1 ? index / (count - 1.0) : 0.5; };
  std::set<std::string> distinct;
  for (int cost = 0; cost < settings.grid_costs; ++cost) {
    for (int gamma = 0; gamma < settings.grid_gammas; ++gamma)
      distinct.insert(space.at(share(cost, settings.grid_costs), share(gamma, settings.grid_gammas)));
  }
  std::vector<std::string> grid(distinct.begin(), distinct.end());
  RandomStream random(settings.seed, "grid");
  for (std::size_t place = 1; place < grid.size(); ++place)
    std::swap(grid[place], grid[random.below(place + 1)]);
  return grid;
}

}  // namespace

int planned_generations(const SvmSettings& settings) {
  if (settings.algorithm != SvmAlgorithm::grid) return settings.evolution.generations;
  return (settings.grid_costs * settings.grid_gammas - 1) / settings.evolution.population + 1;
}

Generation search_svm(const SvmSettings& settings, const SvmSpace& space, const Evaluate& evaluate,
                      const Observe& observe) {
  SvmSpecies species(space, settings.operators);
  Evolution evolution = settings.evolution;
  evolution.generations = planned_generations(settings);
  evolution.self_adaptive = false;  // that is the choice between strategies, and here is only one
  evolution.before_breeding = [&](const Population& parents, int generation) {
    species.prepare(parents, generation);
    return species.rates().crossover;
  };
  if (settings.algorithm == SvmAlgorithm::grid) {
    evolution.founders = grid_of(settings, space);
    evolution.founders_only = true;
  }
  return evolve(species, evolution, evaluate, [&](Generation generation) {
    generation.strategy_probabilities.clear();
    if (evolution.breed && generation.index > 0)
      generation.strategy_probabilities = {{"crossover", species.rates().crossover},
                                           {"mutation", species.rates().mutation}};
    observe(generation);
  });
}

}  // namespace brood
