#include "ga/network/settings.h"

#include <gtest/gtest.h>

#include "ga/settings/values.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

Settings settings_of(const SettingValues& given) { return parse_settings(with_preset(given, "quick")); }

TEST(Settings, PaperHoldsThePublishedValues) {
  const Settings paper = settings_of({{"preset", "paper"}});
  const Recipe published{.batch = 128,
                         .epochs = 350,
                         .rate = 0.1F,
                         .schedule = ScheduleShape::steps,
                         .warmup = 0,
                         .momentum = 0.9F,
                         .weight_decay = 5e-4F,
                         .padding = 4,
                         .flip = true};
  EXPECT_EQ(to_string(paper.evaluation_recipe(paper.epochs, 45'000, {3, 32, 32})), to_string(published));
  EXPECT_EQ(to_string(paper.final_recipe(paper.final_epochs.value(), 50'000, {3, 32, 32})),
            to_string(published));
  EXPECT_EQ(paper.evolution.population, 20);
  EXPECT_EQ(paper.evolution.generations, 20);
  EXPECT_EQ(paper.evolution.crossover_probability, 0.9);
  EXPECT_EQ(paper.evolution.mutation_probability, 0.2);
  EXPECT_FALSE(paper.evolution.redraw_repeats);
  EXPECT_EQ(paper.space.units.size(), 3 * 8 + 8 + 8 + 3 + 2);
  EXPECT_TRUE(paper.space.flatten);
  EXPECT_EQ(paper.evaluation_split().validation_share, 0.1);
  EXPECT_EQ(paper.evaluation_split().train_limit, 0);
}

TEST(Settings, AnAlgorithmSetsTheRulesAndEachCanBeChosenAlone) {
  const auto rules = [](const SettingValues& given) {
    const Evolution evolution = settings_of(given).evolution;
    return std::tuple(evolution.breed, evolution.self_adaptive, evolution.survival);
  };
  EXPECT_EQ(rules({}), std::tuple(true, true, Survival::semi_complete));
  EXPECT_EQ(rules({{"algorithm", "ga"}}), std::tuple(true, false, Survival::tournament));
  EXPECT_EQ(rules({{"algorithm", "random"}}), std::tuple(false, false, Survival::best));
  EXPECT_EQ(rules({{"mutation", "fixed"}}), std::tuple(true, false, Survival::semi_complete));
  EXPECT_EQ(rules({{"survival", "tournament"}}), std::tuple(true, true, Survival::tournament));
}

TEST(Settings, LongerTrainingsGetLargerBatchesSmallerStepsAndMoreAugmentation) {
  const Settings settings = settings_of({});
  const Recipe brief = settings.final_recipe(1, 5000, {3, 32, 32});
  const Recipe lengthy = settings.final_recipe(200, 50'000, {3, 32, 32});
  EXPECT_LT(brief.batch, lengthy.batch);
  EXPECT_GT(brief.muon_rate, lengthy.muon_rate);
  EXPECT_EQ(std::pair(brief.padding, brief.cutout), std::pair(0, 0));
  EXPECT_EQ(std::pair(lengthy.padding, lengthy.cutout), std::pair(4, 12));
  EXPECT_EQ(settings.final_recipe(300, 200, {3, 32, 32}).batch, 32);
  EXPECT_EQ(settings_of({{"padding", "3"}}).final_recipe(1, 5000, {3, 32, 32}).padding, 3);
}

TEST(Settings, RefusalsNameTheSetting) {
  EXPECT_TRUE(refuses([] { search_settings().check("populaton", "4"); },
                      {"'populaton'", "did you mean 'population'"}));
  EXPECT_TRUE(refuses([] { settings_of({{"preset", "best"}}); }, {"preset", "quick or fast or paper"}));
  const std::vector<std::pair<std::string, std::string>> wrong{
      {"population", "0"},    {"population", "2.5"},    {"population", ""},
      {"population", "4 5"},  {"train-limit", "2.000"}, {"seed", "-1"},
      {"rate", "nan"},        {"rate", "0,1"},          {"length", "5..2"},
      {"length", "1..2..3"},  {"nesterov", "maybe"},    {"max-parameters", "inf"},
      {"units", "R8x1-Pmax"}, {"units", "R8x1,"},       {"units", "R1..4000x1..100"}};
  for (const auto& setting : wrong) {
    EXPECT_TRUE(refuses([&] { search_settings().check(setting.first, setting.second); }, {setting.first}))
        << setting.second;
  }
}

TEST(Settings, EachLimitIsAllowedAndNoMore) {
  for (const auto& [name, limit] : std::map<std::string, int>{{"population", 10'000},
                                                              {"generations", 100'000},
                                                              {"finalists", 100},
                                                              {"length", 200},
                                                              {"epochs", 100'000},
                                                              {"padding", 1024}}) {
    const Settings settings = settings_of({{name, std::to_string(limit)}});
    validate(settings.evaluation_recipe(settings.epochs, 1000, {3, 32, 32}));
    const SettingValues past{{name, std::to_string(limit + 1)}};
    EXPECT_TRUE(refuses([&] { settings_of(past); }, {name, std::to_string(limit)}));
  }
  std::string genomes = "C8x1";
  for (int count = 1; count <= 10'000; ++count) genomes += ",C8x1";
  EXPECT_TRUE(refuses([&] { settings_of({{"start-from", genomes}}); }, {"start-from", "10000"}));
}

TEST(Values, ReadDurationsOnlyWithTheirUnit) {
  for (const char* text : {"90s", "1.5m", "1m30s", "1 min 30 sec", "0.025h", "90000ms"})
    EXPECT_DOUBLE_EQ(parse_duration(text), 90) << text;
  for (const char* text : {"90", "", "m", "-1s", "1,5m", "1:30", "10M", "1m30", "nans", "400d"})
    EXPECT_TRUE(refuses([&] { parse_duration(text); }, {"unit"})) << text;
}

TEST(Values, ReadCountsAndUnitLists) {
  for (const char* text : {"1500000", "1.5e6", "1.5M", "1500k"})
    EXPECT_EQ(parse_count(text, 0, 1 << 30), 1'500'000);
  EXPECT_EQ(to_string(Architecture{parse_units("Pmax, D4x2..3c8, B8/16x1, B8x1")}),
            "B8x1-B16x1-D4x2c8-D4x3c8-Pmax");
}

}  // namespace
}  // namespace brood
