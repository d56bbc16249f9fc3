#include "ga/replay/table.h"

#include <gtest/gtest.h>

#include "ga/replay/enumeration.h"
#include "ga/replay/search.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

const ReplayTable& kept_table() {
  static const ReplayTable table = read_replay_table(BROOD_REPLAY_TABLE);
  return table;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

TEST(Enumeration, CountsASpaceThatCanBeCountedByHand) {
  Settings settings = parse_settings(with_preset({{"units", "C8/16x1,Pmax"},
                                                  {"stems", "1"},
                                                  {"length", "1..3"},
                                                  {"initial-length", "2"},
                                                  {"pools", "0..1"}},
                                                 "quick"));
  // Lengths 1, 2 and 3 have 2, 2 × 3 and 2 × (9 − 1): none starts with a pool or has two.
  EXPECT_EQ(all_genomes(settings.space, {1, 8, 8}, 3).size(), 24);
  settings.space.stems = {1, 2};
  EXPECT_EQ(all_genomes(settings.space, {1, 8, 8}, 3).size(), 24 + 2 + 6);
  settings.space.length.most = 13;
  EXPECT_TRUE(refuses([&] { all_genomes(settings.space, {1, 8, 8}, 3); }, {"million", "--length"}));
}

TEST(ReplayTable, TheKeptOneIsItsWholeSpaceAndClosedUnderTheOperators) {
  const ReplayTable& table = kept_table();
  const Settings settings =
      parse_settings(plan_replay(table, {{"strategies", "add,remove,replace,resize,reshape"}}));
  const std::vector<std::string> genomes = all_genomes(settings.space, table.image, table.classes);
  ASSERT_GE(genomes.size(), 1000);
  ASSERT_EQ(genomes.size(), table.scores.size());

  const NetworkSpecies species(settings.space, table.image, table.classes);
  RandomStream random(0, "closure");
  for (const std::string& genome : genomes) {
    const NetworkCost cost = network_cost(parse_architecture(genome), table.image, table.classes);
    EXPECT_EQ(table.score(genome).parameters, cost.parameters);
    std::vector<std::string> reached =
        species.cross(std::array{genome, genomes[random.below(genomes.size())]}, random);
    reached.push_back(species.draw(random));
    for (int strategy = 0; strategy < 5; ++strategy)
      reached.push_back(species
                            .mutate(
                                genome, strategy, [](const std::string&) { return true; }, random)
                            .value_or(genome));
    for (const std::string& child : reached) ASSERT_TRUE(table.scores.contains(child)) << child;
  }
}

TEST(ReplayTable, ReadsAlikeHoweverItWasSaved) {
  const TemporaryFolder folder;
  const std::string text = to_text(kept_table());
  const auto path = folder.write("saved", "\xEF\xBB\xBF\r\n" + replaced(text, "\n", " \r\n\r\n"));
  EXPECT_TRUE(is_replay_table(path));
  EXPECT_TRUE(to_text(read_replay_table(path)) == text);
  EXPECT_FALSE(is_replay_table(folder.path()));
  EXPECT_FALSE(is_replay_table(folder.write("other", "genome,status\n")));
}

TEST(ReplayTable, NamesWhatIsDamaged) {
  const TemporaryFolder folder;
  const std::string text = to_text(kept_table());
  const auto reading = [&](const std::string& damaged) {
    return [path = folder.write("damaged", damaged)] { read_replay_table(path); };
  };
  EXPECT_TRUE(refuses(reading(replaced(text, "table 1", "table 2")), {"damaged", "format 2"}));
  EXPECT_TRUE(refuses(reading(text.substr(0, text.rfind("\nC"))), {"its header says"}));
  EXPECT_TRUE(refuses(reading(text + "C8x1,ok,0.5,1,1\n"), {"line", "twice"}));
  EXPECT_TRUE(refuses(reading(text + "C9x1,ok,nan,1,1\n"), {"line", "nan"}));
  EXPECT_TRUE(refuses(reading(text + "C9x1,ok\n"), {"five values"}));
  EXPECT_TRUE(refuses(reading(replaced(text, "space.head", "training.head")), {"space.head"}));
}

TEST(ReplayTable, AFailureStaysAStatus) {
  const TemporaryFolder folder;
  ReplayTable table = kept_table();
  table.scores["C8x1"] = {.status = Status::diverged};
  const ReplayTable read = read_replay_table(folder.write("table", to_text(table)));
  EXPECT_EQ(read.score("C8x1").status, Status::diverged);
  EXPECT_FALSE(read.score("C8x1").fitness);
  EXPECT_EQ(read.rank(read.score("C8x1")), read.scores.size());
}

TEST(ReplayTable, RefusesSettingsThatItHasDecided) {
  for (const char* name : {"epochs", "max-flops", "finalists"})
    EXPECT_TRUE(refuses([&] { plan_replay(kept_table(), {{name, "1"}}); }, {name, "has decided"}));
  EXPECT_TRUE(refuses(
      [&] {
        plan_replay(kept_table(), {{"start-from", "C64x1"}});
      },
      {"not in the replay table"}));
}

}  // namespace
}  // namespace brood
