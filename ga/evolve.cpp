#include "ga/evolve.h"

#include <algorithm>
#include <set>

#include "ga/strategy_odds.h"

namespace brood {
namespace {

/// A generation gives up on filling its places with new genomes after this many tries for each.
constexpr int tries_per_place = 25;

class Breeder {
 public:
  Breeder(const Species& species, const Evolution& settings)
      : species_(species),
        settings_(settings),
        strategies_(species.strategies()),
        odds_(static_cast<int>(strategies_.size()), settings.strategy_floor) {}

  Population draw(int generation, RandomStream& random) {
    Population drawn;
    while ((generation == 0 || settings_.founders_only) && founders_born_ < settings_.founders.size() &&
           has_room(drawn, 0))
      admit({settings_.founders[founders_born_++], generation}, drawn);
    if (settings_.founders_only) return drawn;
    for (int tries = 0; has_room(drawn, tries); ++tries) admit({species_.draw(random), generation}, drawn);
    return drawn;
  }

  Population breed(const Population& population, int generation, RandomStream& random) {
    crossover_probability_ = settings_.before_breeding ? settings_.before_breeding(population, generation)
                                                       : settings_.crossover_probability;
    Population offspring;
    for (int tries = 0; has_room(offspring, tries); ++tries) {
      const std::vector<std::string> parents = choose_parents(population, random);  // 3. Parents
      for (Individual& child : cross(parents, generation, random)) {                // 4. Crossover
        if (random.chance(settings_.mutation_probability)) mutate(child, random);   // 5. Mutation
        admit(std::move(child), offspring);
      }
    }
    return offspring;
  }

  void adapt(const Population& parents, const Population& offspring, int generation) {
    for (const Individual& child : offspring) {
      if (child.mutation.empty()) continue;
      const auto strategy = std::ranges::find(strategies_, child.mutation) - strategies_.begin();
      const auto parent = std::ranges::find(parents, child.parent, &Individual::genome);
      odds_.count(static_cast<int>(strategy), beats(child.score, parent->score));
    }
    if (generation % settings_.learning_period == 0) odds_.learn();
  }

  std::vector<std::pair<std::string, double>> strategy_probabilities() const {
    std::vector<std::pair<std::string, double>> named;
    for (std::size_t index = 0; index < strategies_.size(); ++index) {
      named.emplace_back(strategies_[index], odds_.probabilities()[index]);
    }
    return named;
  }

 private:
  bool has_room(const Population& newborn, int tries) const {
    return std::ssize(newborn) < settings_.population && tries < settings_.population * tries_per_place;
  }

  bool is_wanted(const std::string& genome) const {
    return !settings_.redraw_repeats || !seen_.contains(genome);
  }

  void admit(Individual individual, Population& newborn) {
    if (std::ssize(newborn) == settings_.population || !is_wanted(individual.genome)) return;
    seen_.insert(individual.genome);
    newborn.push_back(std::move(individual));
  }

  std::vector<std::string> choose_parents(const Population& population, RandomStream& random) const {
    std::vector<std::string> parents(species_.parents_per_mating());
    for (std::string& parent : parents)
      parent = population[tournament(population, settings_.tournament_size, random)].genome;
    return parents;
  }

  Population cross(const std::vector<std::string>& parents, int generation, RandomStream& random) const {
    std::vector<std::string> crossed;
    if (random.chance(crossover_probability_)) crossed = species_.cross(parents, random);
    Population children;
    for (std::size_t index = 0; index < crossed.size(); ++index) {
      children.push_back({crossed[index], generation, parents[index], parents[(index + 1) % parents.size()]});
    }
    if (children.empty()) {
      // As many copies as crossing gives children, or the crossed share would fall below the probability.
      const std::size_t copies = parents.size() == 2 ? 2 : 1;
      for (const std::string& parent : std::span(parents).first(copies))
        children.push_back({parent, generation, parent});
    }
    return children;
  }

  void mutate(Individual& child, RandomStream& random) const {
    const Species::Filter wanted = [this](const std::string& genome) { return is_wanted(genome); };
    const auto mutant = draw_legal(odds_.probabilities(), random, [&](int strategy) {
      std::optional<std::string> genome = species_.mutate(child.genome, strategy, wanted, random);
      if (genome) child.mutation = strategies_[strategy];
      return genome;
    });
    if (mutant) child.genome = *mutant;
  }

  const Species& species_;
  const Evolution& settings_;
  std::vector<std::string> strategies_;
  StrategyOdds odds_;
  std::set<std::string> seen_;
  std::size_t founders_born_ = 0;
  double crossover_probability_ = 0;
};

Population survive(Population parents, const Population& offspring, const Evolution& settings,
                   RandomStream& random) {
  if (settings.survival == Survival::generational)
    return replace_generation(std::move(parents), offspring, settings.elites, settings.population);
  parents.insert(parents.end(), offspring.begin(), offspring.end());
  return survivors(settings.survival, std::move(parents), settings.population, random);
}

}  // namespace

Generation evolve(const Species& species, const Evolution& settings, const Evaluate& evaluate,
                  const Observe& observe) {
  Breeder breeder(species, settings);
  Generation state;
  Population& population = state.survivors;
  for (int index = 0; index < settings.generations; ++index) {
    if (index > 0 && settings.goes_on && !settings.goes_on(index)) break;
    RandomStream random(settings.seed, "generation", index);
    const bool bred = settings.breed && index > 0;

    // 1. Initialise, or 3 to 5: parents, crossover and mutation.
    Population newborn = bred ? breeder.breed(population, index, random) : breeder.draw(index, random);
    if (newborn.empty()) break;

    // 2. Evaluate.
    evaluate(newborn);
    const Individual& fittest = *std::ranges::min_element(newborn, ranks_before, &Individual::score);
    if (index == 0 || ranks_before(fittest.score, state.best.score)) state.best = fittest;

    // 5, continued: the mutation strategies learn from their children.
    if (bred && settings.self_adaptive) breeder.adapt(population, newborn, index);

    // 6. Survival.
    population = survive(population, newborn, settings, random);

    state.index = index;
    state.strategy_probabilities = breeder.strategy_probabilities();
    observe(state);
  }
  return state;
}

}  // namespace brood
