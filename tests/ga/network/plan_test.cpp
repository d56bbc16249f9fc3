#include "ga/network/plan.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "engine/data/load_options.h"
#include "ga/genetic/pareto.h"
#include "ga/statistics/ranks.h"
#include "ga/store/final_result.h"

namespace brood {
namespace {

Settings planned(const SettingValues& given, const Problem& problem, const MeasureLatency& latency = {}) {
  return parse_settings(plan_search(with_preset(given, "quick"), problem, latency));
}

class Problems : public testing::TestWithParam<Problem> {};

INSTANTIATE_TEST_SUITE_P(Of, Problems,
                         testing::Values(Problem{}, Problem{{1, 8, 8}, 2, 200},
                                         Problem{{3, 32, 32}, 100, 1'000'000},
                                         Problem{{3, 224, 224}, 5, 2000}, Problem{{1, 20, 300}, 3, 9000},
                                         Problem{{3, 64, 64}, 100, 100'000, true}),
                         [](const auto& problem) { return std::to_string(problem.index); });

TEST_P(Problems, ATimedPlanFitsItsWorkAndStartsFromNetworksOfTheIdealSize) {
  const Problem& problem = GetParam();
  const Settings settings = planned({{"time-budget", "1h"}, {"work", problem.gpu ? "50P" : "200T"}}, problem);
  const Forecast work = forecast(settings, problem, std::nullopt);
  EXPECT_LT(2 * work.generation + work.race + work.final_training, 1.05 * settings.work);
  EXPECT_GE(settings.finalists, 2);
  ASSERT_GE(settings.evolution.founders.size(), 3);
  for (const std::string& genome : settings.evolution.founders) {
    const Architecture network = parse_architecture(genome);
    EXPECT_NEAR(std::log2(work_per_image(network, problem) / ideal_size(settings, problem)), 0, 1.5)
        << genome;
    const ImageShape start = in_patches(problem.image, network.patch());
    EXPECT_LE(start.height * start.width, 44 * 44) << genome;
  }
}

TEST(Plan, MoreWorkBuysLargerNetworksAndMoreEpochs) {
  const auto size_and_epochs = [](const char* work) {
    const Settings settings = planned({{"work", work}}, {});
    const double size = work_per_image(parse_architecture(settings.evolution.founders.front()), {});
    return std::pair(size, final_epochs(settings, {}, size));
  };
  const auto [small, few] = size_and_epochs("20T");
  const auto [large, many] = size_and_epochs("2P");
  EXPECT_GT(large, 5 * small);
  EXPECT_GT(many, 5 * few);
}

TEST(Plan, WorkFollowsThePixelsUpToTheLargestImages) {
  const auto work = [](int side) {
    return work_per_image(parse_architecture("S16-R8x1-Pmax-C16x1"), {.image = {3, side, side}});
  };
  EXPECT_NEAR(work(max_image_side) / work(max_image_side / 8), 64, 1);
}

TEST(Plan, GivenSettingsAndThePaperStand) {
  const SettingValues paper = with_preset({}, "paper");
  EXPECT_EQ(plan_search(paper, {}), paper);
  const Settings settings = planned({{"population", "5"}, {"epochs", "3"}, {"units", "B200x1,Pmax"}}, {});
  EXPECT_EQ(settings.epochs, 3);
  const std::vector<std::string> genomes = first_population(settings, {});
  EXPECT_EQ(genomes.size(), 5);
  for (const std::string& genome : genomes) EXPECT_NE(genome.find("B200x1"), std::string::npos);
}

TEST(Plan, TheDesignsShrinkToTheLimits) {
  const auto cost = [](const Architecture& network) { return network_cost(network, {3, 32, 32}, 10); };
  const auto latency = [&](const Architecture& network) {
    return static_cast<double>(cost(network).flops) * 1e-9;
  };
  const Settings settings = planned({{"max-parameters", "30k"}, {"max-latency", "8ms"}}, {}, latency);
  ASSERT_GE(settings.evolution.founders.size(), 3);
  for (const std::string& genome : settings.evolution.founders) {
    EXPECT_LE(cost(parse_architecture(genome)).parameters, 30'000);
    EXPECT_LE(latency(parse_architecture(genome)), 8e-3);
  }
}

TEST(Plan, TheDesignsTakeTheStemsPoolsAndLengthThatAreGiven) {
  const Settings settings = planned({{"stems", "2"}, {"pools", "1"}, {"population", "8"}}, {});
  EXPECT_GE(settings.evolution.founders.size(), 3);
  for (const std::string& genome : settings.evolution.founders) {
    EXPECT_TRUE(genome.starts_with("S2-")) << genome;
    EXPECT_EQ(std::ranges::count(genome, 'P'), 1) << genome;
  }
  EXPECT_GE(planned({{"length", "1..3"}}, {}).evolution.founders.size(), 3);

  struct Notes : Reporter {
    std::string text;
    void note(std::string_view line) override { text += line; }
  } notes;
  plan_search(with_preset({{"length", "12..14"}}, "quick"), {}, {}, notes);
  EXPECT_NE(notes.text.find("is left out"), std::string::npos);
}

TEST(Plan, UnitsOfAnyCostGetNoLimitThatWasNotGiven) {
  EXPECT_EQ(planned({{"units", "B4096x100"}}, {}).space.max_flops, 0);
}

TEST(Plan, WithNoTimeToSearchTheFirstDesignIsTrained) {
  const Settings settings = planned({{"time-budget", "1m"}, {"search-share", "0"}}, {});
  EXPECT_EQ(settings.evolution.generations, 1);
  EXPECT_EQ(first_population(settings, {}), settings.evolution.founders);
  EXPECT_EQ(settings.evolution.founders.size(), 1);
}

TEST(Plan, CostLowersFitnessOnlyWhereItCostsEpochs) {
  const Settings open = planned({}, {});
  const double ideal = ideal_size(open, {});
  EXPECT_EQ(fitness_of(0.6, open, {}, ideal), 0.6);
  EXPECT_LT(fitness_of(0.6, open, {}, 2 * ideal), 0.6);
  EXPECT_GT(fitness_of(0.6, open, {}, ideal / 2), 0.6);
  EXPECT_EQ(fitness_of(0.6, planned({{"final-epochs", "9"}}, {}), {}, 2 * ideal), 0.6);
}

TEST(Pareto, KeepsOnlyThoseThatNothingBeats) {
  const auto one = [](const char* name, std::optional<double> accuracy, int parameters, int flops) {
    return Individual{.genome = name,
                      .score = {.parameters = parameters, .flops = flops, .accuracy = accuracy}};
  };
  const Population all{one("a", 0.9, 50, 10), one("b", 0.8, 10, 20), one("c", 0.8, 20, 5), one("d", {}, 1, 1),
                       one("e", 0.7, 10, 5)};
  const auto names = [&](CostKind cost) {
    std::string text;
    for (const Individual& member : pareto_front(all, cost)) text += member.genome;
    return text;
  };
  EXPECT_EQ(names(CostKind::parameters), "ba");
  EXPECT_EQ(names(CostKind::flops), "ca");
  EXPECT_EQ(names(CostKind::latency), "");
}

TEST(RankCorrelation, SharesTiedRanks) {
  // Ranks 1, 2.5, 2.5, 4 against 1, 3, 2, 4.
  EXPECT_NEAR(rank_correlation(std::vector{1.0, 5.0, 5.0, 9.0}, std::vector{0.1, 0.7, 0.2, 8.0}).value(),
              4.5 / std::sqrt(4.5 * 5), 1e-12);
  EXPECT_FALSE(rank_correlation(std::vector{1.0, 1.0}, std::vector{1.0, 2.0}));
}

TEST(BalancedAccuracy, CountsEachClassThatOccursEqually) {
  EXPECT_DOUBLE_EQ(
      balanced_accuracy(confusion_of(std::vector{0, 0, 0, 0, 3, 3}, std::vector{0, 0, 0, 1, 0, 3})),
      (0.75 + 0.5) / 2);
}

}  // namespace
}  // namespace brood
