#include "ga/svm/species.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ga/svm/settings.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

SvmSpace paper_space(SettingValues changes = {}, std::vector<FeatureGroup> groups = {{}, {}}) {
  changes.try_emplace("preset", "paper");
  return {svm_settings().parse(resolve_svm_settings(changes)).genes, std::move(groups)};
}

const Species::Filter any = [](const std::string&) { return true; };

Population scored(std::initializer_list<double> fitnesses, const std::string& genome = {}) {
  Population population;
  for (const double fitness : fitnesses)
    population.push_back({.genome = genome, .score = {Status::ok, fitness}});
  return population;
}

TEST(SvmSpace, DecodesThePublishedResults) {
  const SvmSpace space = paper_space();
  EXPECT_EQ(space.length(), 51);
  const svm::Setting setting = space.decode("C29598-G62867-P44730-D3-R1");
  EXPECT_NEAR(setting.cost, 451.637, 5e-4);
  EXPECT_NEAR(setting.kernel.gamma, 959.289, 5e-4);
  EXPECT_NEAR(setting.kernel.mix, 0.682536, 5e-7);
  EXPECT_EQ(setting.kernel.degree, 5);
  EXPECT_EQ(setting.kernel.offset, 1);
  EXPECT_EQ(setting.kernel.scale, 1);
  EXPECT_EQ(space.decode("C0-G0-P65535-D1-R1"), (svm::Setting{0.0001, {.gamma = 0.01}}));
  for (const char* foreign : {"C1-G1", "C1-G1-P1-D4-R1", "G1-C1-P1-D1-R1", ""})
    EXPECT_TRUE(refuses([&] { space.decode(foreign); }, {})) << foreign;
}

TEST(SvmSpace, ScalesToTheFeaturesThatAreSwitchedOn) {
  const SvmSpace space = paper_space({{"preset", "default"},
                                      {"kernel", "mixed"},
                                      {"gene-bits", "2"},
                                      {"c-range", "1..1000"},
                                      {"gamma-range", "2..2"},
                                      {"feature-genes", "true"}},
                                     {{1, 1}, {3, 0.5}, {1, 1}});
  // In Gray's code, 3 is the third value of four.
  const svm::Setting setting = space.decode("C3-G0-P1-D0-R0-F011");
  EXPECT_NEAR(setting.cost, 100, 1e-9);
  EXPECT_EQ(setting.mask, (Bits{0, 1, 1, 1, 1}));
  EXPECT_DOUBLE_EQ(setting.kernel.gamma, 2 / 1.5);
  EXPECT_DOUBLE_EQ(setting.kernel.scale, 1 / 1.5);
  EXPECT_EQ(space.decode("C3-G0-P1-D0-R0-F000"), space.decode("C3-G0-P1-D0-R0-F111"));
}

int changes_along(const Bits& bits) {
  int changes = 0;
  for (std::size_t bit = 1; bit < bits.size(); ++bit) changes += static_cast<int>(bits[bit] != bits[bit - 1]);
  return changes;
}

TEST(SvmSpecies, CrossoversCutAsNamed) {
  const SvmSpace space = paper_space();
  const std::string zeros = space.text(Bits(51, 0));
  const std::string ones = space.text(Bits(51, 1));
  RandomStream random(1, "test");
  for (const auto& [crossover, cuts] : {std::pair{Crossover::one_point, 1},
                                        {Crossover::two_point, 2},
                                        {Crossover::diagonal, 3},
                                        {Crossover::uniform, 25}}) {
    const SvmSpecies species(space, {.crossover = crossover});
    std::vector parents{zeros, ones, zeros, ones};
    parents.resize(species.parents_per_mating());
    std::set<std::string> distinct;
    int changes = 0;
    for (int trial = 0; trial < 400; ++trial) {
      const std::vector<std::string> children = species.cross(parents, random);
      ASSERT_EQ(children.size(), crossover == Crossover::diagonal ? 1 : 2);
      Bits first = space.bits(children.front());
      distinct.insert(children.front());
      changes += changes_along(first);
      if (crossover != Crossover::uniform) {
        ASSERT_EQ(changes_along(first), cuts);
        ASSERT_EQ(first.front(), 0);
      }
      for (std::uint8_t& bit : first) bit ^= 1;
      if (children.size() == 2) {
        ASSERT_EQ(children.back(), space.text(first));
      }
    }
    EXPECT_NEAR(changes / 400.0, cuts, 0.6);
    EXPECT_GE(distinct.size(), 50);
  }
}

TEST(SvmSpecies, DiagonalCrossoverTakesSegmentJFromParentJ) {
  const SvmSpace space = paper_space();
  const SvmSpecies species(space, {.crossover = Crossover::diagonal});
  Bits segments(51);
  for (int marked = 0; marked < 4; ++marked) {
    std::vector parents(4, space.text(Bits(51, 0)));
    parents[marked] = space.text(Bits(51, 1));
    RandomStream same(1, "test");
    const Bits child = space.bits(species.cross(parents, same).front());
    for (int bit = 0; bit < 51; ++bit) segments[bit] += child[bit] * (marked + 1);
  }
  EXPECT_TRUE(std::ranges::is_sorted(segments));
  EXPECT_EQ(std::set(segments.begin(), segments.end()), (std::set<std::uint8_t>{1, 2, 3, 4}));
}

double flipped_share(const SvmSpace& space, const SvmSpecies& species, const std::string& zeros) {
  RandomStream random(2, "test");
  double flips = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Bits bits = space.bits(species.mutate(zeros, 0, any, random).value_or(zeros));
    flips += static_cast<double>(std::count(bits.begin(), bits.begin() + 51, 1));
  }
  return flips / 1000 / 51;
}

TEST(SvmSpecies, FlipsBitsAtTheFixedOrTheFallingRate) {
  const SvmSpace space = paper_space();
  const std::string zeros = space.text(Bits(51, 0));
  EXPECT_NEAR(flipped_share(space, SvmSpecies(space, {}), zeros), 0.05, 0.004);
  SvmSpecies species(space, {.scheme = MutationScheme::dynamic, .dynamic_steps = 8});
  for (const auto& [generation, rate] : {std::pair{1, 0.5}, {2, 1.0 / 9}, {8, 1.0 / 51}, {9, 1.0 / 51}}) {
    species.prepare({}, generation);
    EXPECT_DOUBLE_EQ(species.rates().mutation, rate);
    EXPECT_NEAR(flipped_share(space, species, zeros), rate, 0.007);
  }
}

TEST(SvmSpecies, SelfAdaptiveRateTakesLogisticNormalSteps) {
  const SvmSpace space = paper_space({{"mutation", "self-adaptive"}});
  ASSERT_EQ(space.length(), 67);
  Bits bits(67);
  EXPECT_DOUBLE_EQ(space.rate(bits), 1.0 / 51);
  space.set_rate(bits, 0.9);
  EXPECT_DOUBLE_EQ(space.rate(bits), 0.5);
  space.set_rate(bits, 0.2);
  SvmSpecies species(space, {.scheme = MutationScheme::self_adaptive});
  species.prepare(scored({1, 1}, space.text(bits)), 1);
  EXPECT_NEAR(species.rates().mutation, 0.2, 1e-5);
  EXPECT_NEAR(flipped_share(space, species, space.text(bits)), 0.2, 0.01);

  RandomStream random(3, "test");
  double sum = 0;
  double squares = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const double rate = space.rate(space.bits(species.mutate(space.text(bits), 0, any, random).value()));
    const double step = std::log(rate / (1 - rate)) - std::log(0.25);
    sum += step;
    squares += step * step;
  }
  EXPECT_NEAR(sum / 2000, 0, 0.02);
  EXPECT_NEAR(std::sqrt(squares / 2000), 0.22, 0.015);
}

TEST(SvmSpecies, FeedbackTradesCrossoverForMutationWhenDiversityIsLow) {
  const SvmSpace space = paper_space();
  SvmSpecies species(space, {.scheme = MutationScheme::feedback});
  const auto expect_after = [&](const Population& parents, int times, Rates rates) {
    for (int time = 0; time < times; ++time) species.prepare(parents, 1);
    EXPECT_NEAR(species.rates().crossover, rates.crossover, 1e-12);
    EXPECT_NEAR(species.rates().mutation, rates.mutation, 1e-12);
  };
  expect_after(scored({0.8, 0.8}), 1, {0.9, 0.075});
  expect_after(scored({0.8, 0.72}), 1, {0.9, 0.075});
  expect_after(scored({0.8, 0.4}), 1, {0.95, 0.05});
  expect_after(scored({0.8, 0.4}), 20, {1, 1.0 / 51});
  expect_after(scored({0, 0}), 20, {0.5, 0.5});
}

}  // namespace
}  // namespace brood
