#include "ga/svm/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ga/svm/run_record.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

struct Searched {
  std::vector<svm::Setting> tried;
  std::vector<Generation> generations;

  double best() const { return generations.back().best.score.fitness.value(); }
};

/// On a hill whose top is at C = 30 and gamma = 0.5.
Searched search(const SettingValues& given) {
  const SvmSettings settings = svm_settings().parse(resolve_svm_settings(given));
  const SvmSpace space(settings.genes, {{}});
  Searched searched;
  const auto evaluate = [&](Population& newborn) {
    for (Individual& one : newborn) {
      const svm::Setting& setting = searched.tried.emplace_back(space.decode(one.genome));
      one.score = {Status::ok,
                   1 / (1 + std::hypot(std::log(setting.cost / 30), std::log(setting.kernel.gamma * 2)))};
    }
  };
  search_svm(settings, space, evaluate, [&](const Generation& one) { searched.generations.push_back(one); });
  return searched;
}

TEST(SvmSearch, EveryOperatorClimbsHigherThanRandomSearch) {
  const auto mean_best = [](SettingValues given) {
    given.insert({{"gene-bits", "10"}, {"generations", "12"}});
    double sum = 0;
    for (int seed = 0; seed < 8; ++seed) {
      given["seed"] = std::to_string(seed);
      sum += search(given).best();
    }
    return sum / 8;
  };
  const double random = mean_best({{"algorithm", "random"}});
  for (const char* name : {"one-point", "two-point", "uniform", "diagonal"})
    EXPECT_GT(mean_best({{"crossover", name}}), random + 0.05) << name;
  for (const char* name : {"dynamic", "self-adaptive", "feedback"})
    EXPECT_GT(mean_best({{"mutation", name}}), random + 0.05) << name;
}

TEST(SvmSearch, EveryCrossoverHappensAtItsRate) {
  for (const char* name : {"one-point", "diagonal"}) {
    const Searched searched = search(
        {{"preset", "paper"}, {"crossover", name}, {"crossover-probability", "0.7"}, {"population", "60"}});
    double born = 0;
    double crossed = 0;
    for (const Generation& generation : std::span(searched.generations).subspan(1)) {
      for (const Individual& one : generation.survivors) {
        if (one.generation != generation.index) continue;
        ++born;
        crossed += static_cast<int>(!one.mate.empty());
      }
    }
    EXPECT_NEAR(crossed / born, 0.7, 0.06) << name;
  }
}

TEST(SvmSearch, OnlyElitismKeepsTheBestAlive) {
  const auto losses = [](const char* elitism) {
    const Searched searched = search({{"preset", "paper"}, {"elitism", elitism}});
    EXPECT_EQ(searched.tried.size(), 400);
    return std::ranges::count_if(searched.generations, [](const Generation& one) {
      EXPECT_EQ(one.survivors.size(), 20);
      return std::ranges::count(one.survivors, one.best.genome, &Individual::genome) == 0;
    });
  };
  EXPECT_EQ(losses("true"), 0);
  EXPECT_GT(losses("false"), 0);
}

TEST(SvmSearch, TournamentsFavourTheBestByTheirSize) {
  Population pool;
  for (int rank = 0; rank < 10; ++rank) pool.push_back({.score = {Status::ok, rank}});
  RandomStream random(1, "test");
  for (const int size : {1, 2, 5, 10, 30}) {
    int wins = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const int winner = tournament(pool, size, random);
      ASSERT_GE(winner, std::min(size, 10) - 1);
      wins += static_cast<int>(winner == 9);
    }
    EXPECT_NEAR(wins / 2000.0, std::min(size, 10) / 10.0, 0.035);
  }
}

TEST(SvmSearch, ACappedSolveRanksBetweenConvergedAndFailed) {
  const Score capped{Status::not_converged, 0.99};
  EXPECT_TRUE(ranks_before({Status::ok, 0.5}, capped));
  EXPECT_FALSE(ranks_before(capped, {Status::ok, 0.99, {}, 5}));
  EXPECT_TRUE(ranks_before(capped, {Status::not_converged, 0.9}));
  EXPECT_TRUE(ranks_before(capped, {}));
}

TEST(SvmSearch, GridVisitsEachOfItsPointsOnce) {
  const Searched searched = search({{"algorithm", "grid"},
                                    {"grid", "11x10"},
                                    {"c-range", "0.03125..32768"},
                                    {"gamma-range", "0.000030517578125..8"},
                                    {"relative", "false"}});
  std::set<std::pair<long, long>> exponents;
  for (const svm::Setting& setting : searched.tried) {
    EXPECT_NEAR(std::abs(std::remainder(std::log2(setting.cost), 2)), 1, 1e-3);
    EXPECT_NEAR(std::abs(std::remainder(std::log2(setting.kernel.gamma), 2)), 1, 1e-3);
    exponents.emplace(std::lround(std::log2(setting.cost)), std::lround(std::log2(setting.kernel.gamma)));
  }
  EXPECT_EQ(searched.tried.size(), 110);
  EXPECT_EQ(exponents.size(), 110);
  EXPECT_EQ(search({{"algorithm", "grid"}, {"preset", "paper"}}).tried.size(), 400);
}

TEST(SvmSearch, ReportsItsRatesAndStopsWhenTheSpaceIsSpent) {
  const Searched searched = search({{"preset", "paper"}, {"mutation", "dynamic"}});
  using Named = std::vector<std::pair<std::string, double>>;
  EXPECT_EQ(searched.generations.at(0).strategy_probabilities, Named{});
  EXPECT_EQ(searched.generations.at(1).strategy_probabilities,
            (Named{{"crossover", 0.95}, {"mutation", 0.5}}));
  EXPECT_EQ(searched.generations.at(19).strategy_probabilities.back().second, 1.0 / 51);
  EXPECT_LE(search({{"gene-bits", "2"}, {"generations", "1000"}}).generations.size(), 5);
}

TEST(SvmSettings, NameWhatIsWrong) {
  for (const auto& [name, text] : SettingValues{{"c-range", "10..1"},
                                                {"gamma-range", "0..1"},
                                                {"class-weights", "a:2"},
                                                {"grid", "12"},
                                                {"outer-folds", "1"},
                                                {"crossover", "three-point"}}) {
    const SettingValues given{{name, text}};
    EXPECT_TRUE(refuses([&] { svm_settings().parse(resolve_svm_settings(given)); }, {name, "expected"}));
  }
}

TEST(SvmEstimate, HasWilsonsInterval) {
  const Estimate estimate =
      estimate_from("", std::vector<Confusion>{{0, 0, 80}, {0, 1, 10}, {1, 0, 9}, {1, 1, 1}});
  EXPECT_DOUBLE_EQ(estimate.accuracy, 0.81);
  EXPECT_DOUBLE_EQ(estimate.balanced_accuracy, (8.0 / 9 + 0.1) / 2);
  // From SciPy: binomtest(81, 100).proportion_ci(method="wilson").
  EXPECT_NEAR(estimate.interval.least, 0.72221, 1e-5);
  EXPECT_NEAR(estimate.interval.most, 0.87485, 1e-5);
}

}  // namespace
}  // namespace brood
