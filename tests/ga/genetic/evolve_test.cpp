// The loop and its rules, on bit strings whose fitness is their share of ones.
#include "ga/genetic/evolve.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "ga/genetic/strategy_odds.h"

namespace brood {
namespace {

class Bits final : public Species {
 public:
  explicit Bits(int length) : length_(length) {}

  std::string draw(RandomStream& random) const override {
    std::string bits(length_, '0');
    for (char& bit : bits) bit = random.chance(0.3) ? '1' : '0';
    return bits;
  }
  int parents_per_mating() const override { return 2; }
  std::vector<std::string> cross(std::span<const std::string> parents, RandomStream& random) const override {
    const int cut = 1 + random.below(length_ - 1);
    return {parents[0].substr(0, cut) + parents[1].substr(cut),
            parents[1].substr(0, cut) + parents[0].substr(cut)};
  }
  std::vector<std::string> strategies() const override { return {"clear", "set"}; }
  std::optional<std::string> mutate(const std::string& genome, int strategy, const Filter& wanted,
                                    RandomStream& random) const override {
    return draw_legal(std::vector(length_, 1.0), random, [&](int place) -> std::optional<std::string> {
      std::string mutant = genome;
      mutant[place] = strategy == 0 ? '0' : '1';
      return mutant != genome && wanted(mutant) ? std::optional(mutant) : std::nullopt;
    });
  }

 private:
  int length_;
};

struct Trace {
  std::vector<Population> newborn;
  std::vector<Generation> generations;

  std::vector<std::string> births() const {
    std::vector<std::string> genomes;
    for (const Population& generation : newborn) {
      for (const Individual& one : generation) genomes.push_back(one.genome);
    }
    return genomes;
  }
  std::size_t distinct() const {
    const std::vector<std::string> genomes = births();
    return std::set(genomes.begin(), genomes.end()).size();
  }
  double odds_of_set(int generation) const {
    return generations.at(generation).strategy_probabilities.at(1).second;
  }
};

Trace trace(const Evolution& settings, int length = 64) {
  Trace result;
  const auto evaluate = [&](Population& newborn) {
    for (Individual& one : newborn) {
      one.score = {Status::ok, static_cast<double>(std::ranges::count(one.genome, '1')) / length};
    }
    result.newborn.push_back(newborn);
  };
  evolve(Bits(length), settings, evaluate,
         [&](const Generation& state) { result.generations.push_back(state); });
  return result;
}

/// Member i has fitness i / 100 and is named by its rank, 0 being the best.
Population ladder(int size) {
  Population pool;
  for (int index = 0; index < size; ++index) {
    pool.push_back({.genome = std::to_string(size - 1 - index), .score = {Status::ok, index / 100.0}});
  }
  return pool;
}

std::set<int> ranks(const Population& population) {
  std::set<int> found;
  for (const Individual& one : population) found.insert(std::stoi(one.genome));
  return found;
}

TEST(Ranking, PutsFailuresAfterAFitnessOfZeroAndBreaksTiesBySize) {
  const Score zero{.status = Status::ok, .fitness = 0.0, .parameters = 9};
  const Score smaller{.status = Status::ok, .fitness = 0.0, .parameters = 5};
  const Score diverged{.status = Status::diverged, .parameters = 1};
  EXPECT_TRUE(ranks_before(zero, diverged));
  EXPECT_FALSE(ranks_before(diverged, zero));
  EXPECT_TRUE(ranks_before(smaller, zero));
  EXPECT_FALSE(beats(smaller, zero));
}

TEST(Tournament, PicksEachRankAsOftenAsItWinsAPair) {
  constexpr int trials = 20'000;
  const Population pool = ladder(5);
  RandomStream random(1, "test");
  std::array<double, 5> shares{};
  for (int trial = 0; trial < trials; ++trial) shares.at(tournament(pool, 2, random)) += 1.0 / trials;
  EXPECT_EQ(shares[0], 0);
  // Member i wins i of the ten pairs.
  for (int index = 1; index < 5; ++index) EXPECT_NEAR(shares.at(index), index / 10.0, 0.015);
}

TEST(Survival, SemiCompleteKeepsFromOneToHalfOfTheBestAndThenHoldsTournaments) {
  constexpr int trials = 2000;
  std::array<double, 5> in_rank_order{};
  int weak_survivors = 0;
  for (int seed = 0; seed < trials; ++seed) {
    RandomStream random(seed, "test");
    const Population kept = survivors(Survival::semi_complete, ladder(100), 8, random);
    ASSERT_EQ(ranks(kept).size(), 8) << "a winner must leave the pool";
    for (int place = 0; place < 5; ++place)
      in_rank_order.at(place) += std::stoi(kept[place].genome) == place ? 1 : 0;
    weak_survivors += *ranks(kept).rbegin() > 20 ? 1 : 0;
  }
  EXPECT_EQ(in_rank_order[0], trials);
  // k is uniform on 1..4, so it exceeds `place` with probability (4 - place) / 4.
  for (int place = 1; place < 5; ++place)
    EXPECT_NEAR(in_rank_order.at(place) / trials, (4 - place) / 4.0, 0.05);
  EXPECT_GT(weak_survivors, trials / 2);
}

TEST(Survival, TournamentsMayLoseTheBestAndTruncationNever) {
  int best_lost = 0;
  for (int seed = 0; seed < 100; ++seed) {
    RandomStream random(seed, "test");
    const std::set<int> kept = ranks(survivors(Survival::tournament, ladder(8), 4, random));
    EXPECT_EQ(kept.size(), 4);
    EXPECT_FALSE(kept.contains(7));
    best_lost += kept.contains(0) ? 0 : 1;
    EXPECT_EQ(ranks(survivors(Survival::best, ladder(8), 4, random)), (std::set{0, 1, 2, 3}));
  }
  EXPECT_GT(best_lost, 5);
}

void period(StrategyOdds& odds, const std::vector<std::pair<int, int>>& successes_and_failures) {
  for (int strategy = 0; strategy < 3; ++strategy) {
    const auto [successes, failures] = successes_and_failures[strategy];
    for (int trial = 0; trial < successes + failures; ++trial) odds.count(strategy, trial < successes);
  }
  odds.learn();
}

void expect_odds(const StrategyOdds& odds, const std::vector<double>& expected) {
  for (int strategy = 0; strategy < 3; ++strategy)
    EXPECT_NEAR(odds.probabilities()[strategy], expected[strategy], 1e-12);
}

TEST(StrategyOdds, AreNormalisedSuccessRatesOfTheLastPeriodAlone) {
  StrategyOdds odds(3, 0.1);
  expect_odds(odds, {1.0 / 3, 1.0 / 3, 1.0 / 3});
  period(odds, {{1, 1}, {2, 6}, {1, 3}});
  expect_odds(odds, {0.5, 0.25, 0.25});
  period(odds, {{1, 4}, {1, 4}, {3, 2}});
  expect_odds(odds, {0.2, 0.2, 0.6});
}

TEST(StrategyOdds, KeepTheFloor) {
  StrategyOdds odds(3, 0.1);
  period(odds, {{0, 5}, {4, 0}, {0, 5}});
  expect_odds(odds, {0.1, 0.8, 0.1});
  period(odds, {{1, 99}, {1, 0}, {1, 1}});
  expect_odds(odds, {0.1, 0.6, 0.3});
}

TEST(StrategyOdds, KeepAnUntriedRateAndIgnoreAPeriodWithoutSuccess) {
  StrategyOdds odds(3, 0.1);
  period(odds, {{1, 1}, {1, 3}, {1, 3}});
  period(odds, {{0, 9}, {0, 1}, {0, 0}});
  expect_odds(odds, {0.5, 0.25, 0.25});
  period(odds, {{0, 0}, {1, 0}, {1, 1}});
  expect_odds(odds, {0.25, 0.5, 0.25});
}

TEST(Evolve, CountsTheInitialPopulationAndBreedsFromTheSurvivors) {
  const Trace run = trace({.population = 7, .generations = 6});
  ASSERT_EQ(run.newborn.size(), 6);
  for (int generation = 1; generation < 6; ++generation) {
    const Population& parents = run.generations[generation - 1].survivors;
    EXPECT_EQ(parents.size(), 7);
    EXPECT_EQ(run.newborn[generation].size(), 7);
    for (const Individual& child : run.newborn[generation]) {
      EXPECT_NE(std::ranges::find(parents, child.parent, &Individual::genome), parents.end());
      EXPECT_FALSE(child.mutation.empty());
    }
  }
}

TEST(Evolve, CrossesAndMutatesAtTheGivenRates) {
  const Trace run =
      trace({.population = 2000, .generations = 2, .mutation_probability = 0.2, .redraw_repeats = false});
  double crossed = 0;
  double mutated = 0;
  for (const Individual& child : run.newborn[1]) {
    crossed += child.mate.empty() ? 0 : 1;
    mutated += child.mutation.empty() ? 0 : 1;
    if (!child.mutation.empty()) continue;
    EXPECT_EQ(child.genome.front(), child.parent.front());
    EXPECT_EQ(child.genome.back(), (child.mate.empty() ? child.parent : child.mate).back());
  }
  EXPECT_NEAR(crossed / 2000, 0.9, 0.03);
  EXPECT_NEAR(mutated / 2000, 0.2, 0.03);
}

TEST(Evolve, LearnsTheHelpfulStrategyAfterEachPeriod) {
  const Trace adaptive = trace({.generations = 11, .crossover_probability = 0});
  EXPECT_EQ(adaptive.odds_of_set(4), 0.5);
  EXPECT_DOUBLE_EQ(adaptive.odds_of_set(5), 0.9);
  const auto sets = [&](int generation) {
    return std::ranges::count(adaptive.newborn[generation], "set", &Individual::mutation);
  };
  EXPECT_GT(sets(6) + sets(7) + sets(8) + sets(9), 60) << "of 80";
  EXPECT_EQ(trace({.generations = 11, .self_adaptive = false}).odds_of_set(10), 0.5);
}

TEST(Evolve, BeatsRandomSearchWhereThereIsAHillToClimb) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Trace random = trace({.seed = seed, .breed = false, .survival = Survival::best});
    EXPECT_TRUE(random.newborn.back().front().parent.empty());
    EXPECT_GT(trace({.seed = seed}).generations.back().best.score.fitness,
              random.generations.back().best.score.fitness);
  }
}

TEST(Evolve, RemembersTheBestEvenIfItDies) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Trace run =
        trace({.seed = seed, .population = 3, .generations = 5, .survival = Survival::tournament});
    std::int64_t most_ones = 0;
    for (const std::string& genome : run.births())
      most_ones = std::max(most_ones, std::ranges::count(genome, '1'));
    EXPECT_EQ(std::ranges::count(run.generations.back().best.genome, '1'), most_ones);
  }
}

TEST(Evolve, RedrawsRepeatsAndStopsWhenNothingIsNew) {
  const Trace exhausted = trace({.population = 3, .generations = 1000}, 3);
  EXPECT_EQ(exhausted.births().size(), exhausted.distinct());
  EXPECT_GT(exhausted.distinct(), 5);
  EXPECT_LT(exhausted.generations.size(), 8);
  EXPECT_EQ(trace({.population = 3, .generations = 10, .redraw_repeats = false}, 3).births().size(), 30);
}

TEST(Evolve, DependsOnTheSeedAndNotOnHowManyGenerationsFollow) {
  const std::vector<std::string> shorter = trace({.generations = 7}).births();
  std::vector<std::string> longer = trace({.generations = 12}).births();
  longer.resize(shorter.size());
  EXPECT_EQ(shorter, longer);
  EXPECT_NE(shorter, trace({.seed = 1, .generations = 7}).births());
}

}  // namespace
}  // namespace brood
