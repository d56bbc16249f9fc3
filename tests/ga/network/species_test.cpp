#include "ga/network/species.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "engine/program/program.h"
#include "ga/network/plan.h"
#include "ga/settings/values.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

using Genomes = std::set<std::string>;

constexpr ImageShape cifar{3, 32, 32};
constexpr int add = 0;
constexpr int remove = 1;
constexpr int replace = 2;

bool anything(const std::string& /*genome*/) { return true; }

SearchSpace space_of(std::string_view units, Range length = {1, 10}, Range pools = {0, 4}) {
  return {parse_units(units), length, length, pools};
}

Genomes all_mutants(const SearchSpace& space, const std::string& genome, int strategy,
                    const Species::Filter& wanted = anything) {
  const NetworkSpecies species(space, cifar, 10);
  RandomStream random(0, "test");
  Genomes mutants;
  for (int trial = 0; trial < 300; ++trial) {
    if (const auto mutant = species.mutate(genome, strategy, wanted, random)) mutants.insert(*mutant);
  }
  return mutants;
}

Genomes all_litters(const SearchSpace& space, const std::vector<std::string>& parents) {
  const NetworkSpecies species(space, cifar, 10);
  RandomStream random(0, "test");
  Genomes litters;
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<std::string> children = species.cross(parents, random);
    if (!children.empty()) litters.insert(children.at(0) + " " + children.at(1));
  }
  return litters;
}

TEST(NetworkCosts, AreThoseOfTheWholeProgram) {
  constexpr ImageShape image{3, 23, 37};
  SearchSpace space = space_of("R4/9x1..2,B5x2,C9x1..2,D3x1..2,D4x2c6,Pmax,Pavg", {1, 7});
  space.stems = {1, 2, 5};
  const NetworkSpecies species(space, image, 7);
  NetworkCosts costs(image, 7);
  RandomStream random(0, "costs");
  for (int trial = 0; trial < 500; ++trial) {
    Architecture network = parse_architecture(species.draw(random));
    network.flatten = trial % 2 == 0;
    const Program program = compile(network, {.image = image, .classes = 7});
    ASSERT_EQ(costs.of(network), (NetworkCost{program.trainable_parameters(), program.flops()}))
        << to_string(network);
  }
}

TEST(Mutation, EndsInTheLargestSpaceWhenNoMoveIsLegal) {
  const NetworkSpecies species(space_of("C1..1000x1", {max_length, max_length}), cifar, 10);
  RandomStream random(0, "test");
  EXPECT_FALSE(species.mutate(species.draw(random), add, anything, random));
}

TEST(Mutation, AddsRemovesOrReplacesOneUnitAnywhereButAPoolInFront) {
  const SearchSpace space = space_of("R8x1,Pmax");
  EXPECT_EQ(NetworkSpecies(space, cifar, 10).strategies(),
            (std::vector<std::string>{"add", "remove", "replace"}));
  EXPECT_EQ(all_mutants(space, "B1x1-B2x1-F", add),
            (Genomes{"R8x1-B1x1-B2x1-F", "B1x1-R8x1-B2x1-F", "B1x1-B2x1-R8x1-F", "B1x1-Pmax-B2x1-F",
                     "B1x1-B2x1-Pmax-F"}));
  EXPECT_EQ(all_mutants(space, "B1x1-Pmax-B2x1", remove), (Genomes{"B1x1-B2x1", "B1x1-Pmax"}));
  EXPECT_EQ(all_mutants(space, "B1x1-R8x1", replace), (Genomes{"R8x1-R8x1", "B1x1-Pmax"}));
}

TEST(Mutation, GivesNothingWhereNoMoveIsLegalOrWanted) {
  const SearchSpace space = space_of("R8x1,Pmax", {2, 2});
  EXPECT_EQ(all_mutants(space, "R8x1-R8x1", add), Genomes{});
  EXPECT_EQ(all_mutants(space, "R8x1-R8x1", remove), Genomes{});
  EXPECT_EQ(all_mutants(space, "R8x1-R8x1", replace), Genomes{"R8x1-Pmax"});
  EXPECT_EQ(
      all_mutants(space, "R8x1-R8x1", replace, [](const std::string& one) { return one != "R8x1-Pmax"; }),
      Genomes{});
}

TEST(Crossover, CutsEachParentSeparatelyAndExchangesTheTails) {
  EXPECT_EQ(all_litters(space_of("R8x1"), {"R1x1-R2x1-R3x1", "B1x1-B2x1-B3x1"}),
            (Genomes{"R1x1-B2x1-B3x1 B1x1-R2x1-R3x1", "R1x1-B3x1 B1x1-B2x1-R2x1-R3x1",
                     "R1x1-R2x1-B2x1-B3x1 B1x1-R3x1", "R1x1-R2x1-B3x1 B1x1-B2x1-R3x1"}));
}

TEST(Crossover, TakesOnlyCutsThatLeaveBothChildrenLegal) {
  const SearchSpace one_pool = space_of("R8x1,Pmax", {3, 3}, {0, 1});
  EXPECT_EQ(all_litters(one_pool, {"R1x1-Pmax-R3x1", "B1x1-B2x1-Pavg"}),
            Genomes{"R1x1-B2x1-Pavg B1x1-Pmax-R3x1"});
  EXPECT_EQ(all_litters(space_of("R8x1"), {"R1x1", "B1x1-B2x1"}), Genomes{});
}

TEST(Initialisation, GivesEachFamilyAndEachLengthEqualOdds) {
  constexpr int trials = 3000;
  const NetworkSpecies species(space_of("R8/16x1..4,B8x1,D8x1,Pmax,Pavg", {2, 4}), cifar, 10);
  RandomStream random(0, "test");
  std::map<std::string, double> shares;
  for (int trial = 0; trial < trials; ++trial) {
    const std::string genome = species.draw(random);
    const std::vector<std::string_view> units = split_text(genome, "-");
    shares["length " + std::to_string(units.size())] += 1.0 / trials;
    shares[std::string("first ") + units[0].front()] += 1.0 / trials;
    shares[std::string("second ") + units[1].front()] += 1.0 / trials;
  }
  EXPECT_EQ(shares["first P"], 0);
  EXPECT_NEAR(shares["first D"], 0.5, 0.04);
  for (const char* third : {"length 2", "length 3", "length 4", "second D", "second P"}) {
    EXPECT_NEAR(shares[third], 1.0 / 3, 0.04) << third;
  }
}

void expect_within(const SearchSpace& space, ImageShape image, const std::string& genome) {
  SCOPED_TRACE(genome);
  const Architecture architecture = parse_architecture(genome);
  const Program program = compile(architecture, {.image = image, .classes = 10, .batch = 2});
  const int pools = static_cast<int>(std::ranges::count(genome, 'P'));
  EXPECT_EQ(architecture.flatten, space.flatten);
  EXPECT_GE(architecture.units.size(), space.length.least);
  EXPECT_LE(architecture.units.size(), space.length.most);
  EXPECT_GE(pools, std::min(space.pools.least, max_pools(image)));
  EXPECT_LE(pools, space.pools.most);
  EXPECT_TRUE(space.max_parameters == 0 || program.trainable_parameters() <= space.max_parameters);
  EXPECT_TRUE(space.max_flops == 0 || program.flops() <= space.max_flops);
}

TEST(NetworkSpecies, EveryDescendantIsValidAndWithinTheLimits) {
  const std::vector<SettingValues> variants{{{"preset", "quick"}},
                                            {{"preset", "fast"}},
                                            {{"preset", "paper"}},
                                            {{"preset", "quick"}, {"max-parameters", "20k"}},
                                            {{"preset", "paper"}, {"max-parameters", "400k"}}};
  int seed = 0;
  for (const SettingValues& variant : variants) {
    for (const ImageShape image : {cifar, ImageShape{1, 5, 9}, ImageShape{3, 100, 150}}) {
      if (image.height > cifar.height && variant.at("preset") == "paper") continue;
      const SearchSpace space = parse_settings(plan_search(with_preset(variant, ""), {.image = image})).space;
      const NetworkSpecies species(space, image, 10);
      RandomStream random(++seed, "test");
      std::string lineage = species.draw(random);
      for (int step = 0; step < 12; ++step) {
        std::vector<std::string> family{lineage, species.draw(random)};
        std::ranges::copy(species.cross(family, random), std::back_inserter(family));
        lineage =
            species.mutate(family.back(), step % static_cast<int>(space.strategies.size()), anything, random)
                .value_or(lineage);
        family.push_back(lineage);
        for (const std::string& genome : family) expect_within(space, image, genome);
      }
    }
  }
}

TEST(NetworkSpecies, ResizingAndReshapingMakeSmallChanges) {
  SearchSpace space = space_of("C8/16/32/64x1..2,B16/32x1");
  space.strategies = {Strategy::resize, Strategy::reshape};
  const NetworkSpecies species(space, cifar, 10);
  const auto mutants = [&](int strategy) {
    std::set<std::string> found;
    RandomStream random(0, "test");
    const auto is_new = [&](const std::string& genome) { return !found.contains(genome); };
    while (const auto mutant = species.mutate("C16x1", strategy, is_new, random)) found.insert(*mutant);
    return found;
  };
  EXPECT_EQ(mutants(0), (std::set<std::string>{"C8x1", "C32x1"}));
  EXPECT_EQ(mutants(1), (std::set<std::string>{"B16x1", "C16x2"}));
}

TEST(NetworkSpecies, RefusesLimitsThatLeaveNothing) {
  SearchSpace space = space_of("R16x1,B64x1", {1, 3});
  space.max_parameters = 2953;
  EXPECT_TRUE(
      refuses([&] { NetworkSpecies(space, cifar, 10); }, {"R16x1 has 2954 parameters", "max-parameters"}));
  space.max_parameters = 2954;
  RandomStream random(0, "test");
  EXPECT_EQ(NetworkSpecies(space, cifar, 10).draw(random), "R16x1");
  EXPECT_TRUE(refuses([] { NetworkSpecies(space_of("Pmax"), cifar, 10); }, {"R, B, C or D"}));
  EXPECT_TRUE(refuses([] { NetworkSpecies(space_of("R8x1,Pmax", {1, 2}, {2, 3}), cifar, 10); }, {"2 pools"}));
}

}  // namespace
}  // namespace brood
