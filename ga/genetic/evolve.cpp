#include "ga/genetic/evolve.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ga/genetic/strategy_odds.h"

namespace brood {
namespace {

/// A generation gives up on filling its places with new genomes after this many tries for each.
constexpr int tries_per_place = 25;

/// The steps of the loop, and what they keep from one generation to the next.
class Search {
 public:
  Search(const Species& species, const Evolution& settings)
      : species_(species),
        settings_(settings),
        strategies_(species.strategies()),
        odds_(static_cast<int>(strategies_.size()), settings.strategy_floor),
        random_(settings.seed, "generation", 0) {}

  const Generation& state() const { return state_; }

  /// False if the search is over.
  bool begin_next_generation() {
    if (++generation_ >= settings_.generations || (settings_.goes_on && !settings_.goes_on(generation_)))
      return false;
    random_ = RandomStream(settings_.seed, "generation", generation_);
    crossover_probability_ = settings_.breed && settings_.before_breeding
                                 ? settings_.before_breeding(state_.survivors, generation_)
                                 : settings_.crossover_probability;
    return true;
  }

  Population draw() {
    Population drawn;
    while ((generation_ == 0 || settings_.founders_only) && founders_born_ < settings_.founders.size() &&
           has_room(drawn, 0))
      admit({settings_.founders[founders_born_++], generation_}, drawn);
    if (settings_.founders_only) return drawn;
    for (int tries = 0; has_room(drawn, tries); ++tries) admit({species_.draw(random_), generation_}, drawn);
    return drawn;
  }

  bool has_room(const Population& newborn, int tries) const {
    return std::ssize(newborn) < settings_.population && tries < settings_.population * tries_per_place;
  }

  void admit(Individual individual, Population& newborn) {
    if (std::ssize(newborn) == settings_.population || !is_wanted(individual.genome)) return;
    if (settings_.redraw_repeats) unwanted_.insert(individual.genome);
    newborn.push_back(std::move(individual));
  }

  std::vector<std::string> choose_parents() {
    const Population& population = state_.survivors;
    std::vector<std::string> parents(species_.parents_per_mating());
    for (std::string& parent : parents)
      parent = population[tournament(population, settings_.tournament_size, random_)].genome;
    return parents;
  }

  Population cross(const std::vector<std::string>& parents) {
    std::vector<std::string> crossed;
    if (random_.chance(crossover_probability_)) crossed = species_.cross(parents, random_);
    Population children;
    for (std::size_t index = 0; index < crossed.size(); ++index) {
      children.push_back(
          {crossed[index], generation_, parents[index], parents[(index + 1) % parents.size()]});
    }
    if (children.empty()) {
      // As many copies as crossing gives children, or the crossed share would fall below the probability.
      const std::size_t copies = parents.size() == 2 ? 2 : 1;
      for (const std::string& parent : std::span(parents).first(copies))
        children.push_back({parent, generation_, parent});
    }
    return children;
  }

  Individual mutate(Individual child) {
    if (!random_.chance(settings_.mutation_probability)) return child;
    const Species::Filter wanted = [this](const std::string& genome) { return is_wanted(genome); };
    const auto mutant = draw_legal(odds_.probabilities(), random_, [&](int strategy) {
      std::optional<std::string> genome = species_.mutate(child.genome, strategy, wanted, random_);
      if (genome) child.mutation = strategies_[strategy];
      return genome;
    });
    if (mutant) child.genome = *mutant;
    return child;
  }

  void adapt_mutation(const Population& offspring) {
    if (!settings_.self_adaptive) return;
    std::unordered_map<std::string_view, const Score*> parents;
    for (const Individual& parent : state_.survivors) parents.emplace(parent.genome, &parent.score);
    for (const Individual& child : offspring) {
      if (child.mutation.empty()) continue;
      const auto strategy = std::ranges::find(strategies_, child.mutation) - strategies_.begin();
      odds_.count(static_cast<int>(strategy), beats(child.score, *parents.at(child.parent)));
    }
    if (generation_ % settings_.learning_period == 0) odds_.learn();
  }

  /// Ends the generation.
  void choose_survivors(const Population& newborn) {
    Population parents = std::move(state_.survivors);
    if (settings_.survival == Survival::generational) {
      state_.survivors =
          replace_generation(std::move(parents), newborn, settings_.elites, settings_.population);
    } else {
      parents.insert(parents.end(), newborn.begin(), newborn.end());
      state_.survivors = survivors(settings_.survival, std::move(parents), settings_.population, random_);
    }
    const Individual& fittest = *std::ranges::min_element(newborn, ranks_before, &Individual::score);
    if (generation_ == 0 || ranks_before(fittest.score, state_.best.score)) state_.best = fittest;
    state_.index = generation_;
    state_.strategy_probabilities.clear();
    for (std::size_t index = 0; index < strategies_.size(); ++index)
      state_.strategy_probabilities.emplace_back(strategies_[index], odds_.probabilities()[index]);
  }

 private:
  bool is_wanted(const std::string& genome) const { return !unwanted_.contains(genome); }

  const Species& species_;
  const Evolution& settings_;
  std::vector<std::string> strategies_;
  StrategyOdds odds_;
  std::unordered_set<std::string> unwanted_;  ///< all that were born, if repeats are redrawn
  std::size_t founders_born_ = 0;
  Generation state_;  ///< after the last generation that ended

  // Of the generation under way.
  int generation_ = 0;
  RandomStream random_;
  double crossover_probability_ = 0;
};

}  // namespace

Generation evolve(const Species& species, const Evolution& settings, const Evaluate& evaluate,
                  const Observe& observe) {
  Search search(species, settings);
  Population initial = search.draw();  // 1. Initialise
  evaluate(initial);                   // 2. Evaluate
  search.choose_survivors(initial);
  observe(search.state());

  while (search.begin_next_generation()) {
    Population offspring = settings.breed ? Population() : search.draw();
    for (int tries = 0; settings.breed && search.has_room(offspring, tries); ++tries) {
      const std::vector<std::string> parents = search.choose_parents();  // 3. Parents
      for (Individual& child : search.cross(parents))                    // 4. Crossover
        search.admit(search.mutate(std::move(child)), offspring);        // 5. Mutation
    }
    if (offspring.empty()) break;
    evaluate(offspring);                 // 2. Evaluate
    search.adapt_mutation(offspring);    // 5. Self-adaptation
    search.choose_survivors(offspring);  // 6. Survival
    observe(search.state());
  }
  return search.state();
}

}  // namespace brood
