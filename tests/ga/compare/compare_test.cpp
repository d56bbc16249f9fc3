#include <gtest/gtest.h>

#include <atomic>

#include "ga/compare/analysis.h"
#include "ga/compare/lockstep.h"
#include "ga/compare/run.h"
#include "ga/genetic/allowance.h"
#include "ga/svm/search.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

using Names = std::vector<std::string>;

Names names_of(const Variation& variation) {
  Names names;
  for (const Variant& variant : variants_of(variation, search_settings())) names.push_back(variant.name);
  return names;
}

TEST(Variants, AreEveryCombination) {
  EXPECT_EQ(names_of({{"algorithm=ga, random,ga"}}), (Names{"ga", "random", "ga (2)"}));
  EXPECT_EQ(names_of({{"strategies=add,remove;replace"}}), (Names{"add,remove", "replace"}));
  EXPECT_EQ(names_of({{"seed=1,2", "--epochs=3,4"}}),
            (Names{"seed=1 epochs=3", "seed=1 epochs=4", "seed=2 epochs=3", "seed=2 epochs=4"}));
  const Variation both{{"seed=1"}, {"plain:", "mutation=fixed  survival=best"}};
  EXPECT_EQ(names_of(both), (Names{"plain seed=1", "mutation=fixed  survival=best seed=1"}));
  EXPECT_EQ(variants_of(both, search_settings()).back().changes,
            (SettingValues{{"mutation", "fixed"}, {"survival", "best"}, {"seed", "1"}}));
}

TEST(Variants, RefusalsNameTheCause) {
  const auto naming = [](const Variation& variation) { return [=] { names_of(variation); }; };
  EXPECT_TRUE(refuses(naming({}), {"two variants"}));
  EXPECT_TRUE(refuses(naming({{"seed"}}), {"--vary", "OPTION=A,B"}));
  EXPECT_TRUE(refuses(naming({{"algoritm=ga,random"}}), {"did you mean 'algorithm'"}));
  EXPECT_TRUE(refuses(naming({{"algorithm=ga,"}}), {"algorithm", "samunet"}));
  EXPECT_TRUE(refuses(naming({{"seed=1,2", "seed=3,4"}}), {"seed is set twice"}));
  EXPECT_TRUE(refuses(naming({{}, {"a: fixed", "b:"}}), {"--variant", "'fixed'"}));
  EXPECT_TRUE(refuses(naming({{"seed=1,2,3,4,5,6", "epochs=1,2,3,4,5,6"}}), {"more than 32"}));
}

TEST(Allowance, ChargesForNewGenomesOnly) {
  Allowance allowance(3);
  Population first{{"a"}, {"a"}, {"b"}};
  EXPECT_EQ(allowance.charge(first), (std::vector{1, 1, 2}));
  EXPECT_TRUE(allowance.goes_on());
  Population second{{"c"}, {"b"}, {"d"}, {"a"}};
  EXPECT_EQ(allowance.charge(second), (std::vector{3, 3}));
  EXPECT_EQ(second.size(), 2);
  EXPECT_FALSE(allowance.goes_on());
}

TEST(Lockstep, ServesWhenAllWaitAndPassesErrorsOn) {
  std::atomic<int> waiting = 0;
  const auto task = [&](int index, const AwaitService& await_service) {
    for (int round = 0; round < index; ++round) {
      ++waiting;
      await_service();
    }
  };
  std::vector<int> served;
  run_in_lockstep(4, task, [&] { served.push_back(waiting.exchange(0)); });
  EXPECT_EQ(served, (std::vector{3, 2, 1}));

  EXPECT_THROW(run_in_lockstep(4, task, [] { throw BadInput("serving"); }), BadInput);
  const auto failing = [](int index, const AwaitService& await_service) {
    while (true) {
      await_service();
      if (index == 2) throw BadInput("a task");
    }
  };
  EXPECT_THROW(run_in_lockstep(4, failing, [] {}), BadInput);
}

class Replayed : public testing::Test {
 protected:
  Comparison compare(Variation variation, SettingValues settings, int replications,
                     std::optional<int> budget = {}) {
    return start_comparison(
        {std::string(network_comparison), folder / std::to_string(++runs), BROOD_REPLAY_TABLE,
         std::move(settings), std::move(variation), replications, budget, "cpu"},
        hardware, silent);
  }

  TemporaryFolder folder;
  Hardware hardware = open_hardware("cpu", 1);
  Reporter silent;
  int runs = 0;
};

TEST_F(Replayed, VariantsShareTheirSeedAndBudget) {
  const Comparison comparison = compare({{"preset=quick,paper", "algorithm=samunet,random"}},
                                        {{"population", "8"}, {"mutation-probability", "0.6"}}, 5, 45);
  for (const std::vector<Trial>& trials : comparison.trials) {
    EXPECT_EQ(trials[0].generations.front(), trials[1].generations.front());
    for (const Trial& trial : trials) EXPECT_EQ(trial.generations.back().evaluations, 45);
    EXPECT_GT(trials[2].generations.size(), trials[0].generations.size());  // repeats cost nothing
  }
  EXPECT_NE(comparison.trials[0][0], comparison.trials[1][0]);
  EXPECT_EQ(analyse(comparison).caveat, "");
  RunStore store(folder / "1");
  EXPECT_EQ(stored_comparison(store).trials, comparison.trials);
}

TEST_F(Replayed, TheBudgetIsTheLeastUnlessTheLengthIsVaried) {
  EXPECT_EQ(compare({{"population=4,8"}}, {{"generations", "3"}}, 2).budget, 12);
  const Comparison lengths = compare({{"generations=2,5"}}, {{"population", "4"}}, 2);
  EXPECT_EQ(lengths.budget, 20);
  EXPECT_NE(analyse(lengths).caveat.find("from 8 to 20"), std::string::npos);
}

TEST_F(Replayed, AGenerationThatIsCutShortDoesNotCountAsAPopulation) {
  const Comparison comparison = compare({{"algorithm=samunet,random"}}, {{"population", "8"}}, 10, 15);
  for (const std::vector<Trial>& trials : comparison.trials) {
    for (const Trial& trial : trials) {
      ASSERT_EQ(trial.generations.size(), 2);
      EXPECT_EQ(trial.generations[1].population_best, trial.generations[0].population_best);
    }
  }
  const Comparison unbred = compare({{"algorithm=samunet,random"}}, {{"population", "8"}}, 2, 8);
  EXPECT_NE(analyse(unbred).caveat.find("first generation"), std::string::npos);
}

TEST_F(Replayed, NoSearchSeesMoreThanATenth) {
  const Comparison comparison = compare({{"seed=1,2"}}, {{"population", "50"}, {"generations", "50"}}, 2);
  EXPECT_EQ(comparison.trials[0][0].generations.back().evaluations, 187);
  EXPECT_TRUE(refuses([&] { compare({{"seed=1,2"}}, {}, 2, 188); }, {"a tenth", "187"}));
}

TEST_F(Replayed, CurvesFollowTheTrials) {
  const Comparison comparison = compare({{"algorithm=ga,ga"}}, {{"population", "5"}}, 3, 20);
  const Analysis analysis = analyse(comparison);
  EXPECT_EQ(comparison.evaluations, 3 * 20);
  EXPECT_EQ(analysis.pairs.at(0).tests.t_p, 1);
  EXPECT_EQ(analysis.verdict, "no difference found");
  const Performance& performance = analysis.performances[0];
  ASSERT_EQ(performance.by_generation.size(), 4);
  for (const Stage& stage : performance.by_generation) {
    double sum = 0;
    for (const std::vector<Trial>& trials : comparison.trials) sum += trials[0].generations[stage.at].best;
    EXPECT_NEAR(stage.best.mean, sum / 3, 1e-12);
    EXPECT_EQ(performance.by_evaluations.at(5 * stage.at + 4).best.mean, stage.best.mean);
  }
}

TEST_F(Replayed, TheDefaultBeatsRandomSearch) {
  EXPECT_EQ(analyse(compare({{"algorithm=random,samunet"}}, {}, 30, 60)).verdict,
            "algorithm=samunet is better than algorithm=random");
}

/// A small search on a rugged landscape that depends on the seed, with as many ties as accuracies have.
Trial rugged_search(SvmSettings settings, std::uint64_t seed) {
  settings.evolution.seed = seed;
  const auto evaluate = [&](Population& newborn) {
    for (Individual& one : newborn) one.score = {Status::ok, RandomStream(seed, one.genome).below(50) / 50.0};
  };
  const Generation last = search_svm(settings, {settings.genes, {{}}}, evaluate, [](const Generation&) {});
  return {{{1, last.best.score.fitness.value()}}};
}

TEST(Verdicts, AMethodAgainstItselfIsSignificantOneTimeInTwenty) {
  constexpr int comparisons = 200;
  constexpr int replications = 30;
  const SettingValues values = resolve_svm_settings({{"population", "4"}, {"generations", "2"}});
  const SvmSettings settings = svm_settings().parse(values);
  Comparison comparison{.kind = std::string(svm_comparison), .contenders = {{{}, values}, {{}, values}}};
  int by_t = 0;
  int by_ranks = 0;
  for (int number = 0; number < comparisons; ++number) {
    comparison.trials.assign(replications, {});
    for (int side = 0; side < 2; ++side) {
      Contender& contender = comparison.contenders[side];
      contender.settings["seed"] = std::to_string(2 * number + side);
      for (int replication = 0; replication < replications; ++replication)
        comparison.trials[replication].push_back(rugged_search(settings, contender.seed(replication)));
    }
    const Pairing pair = analyse(comparison).pairs.at(0);
    by_t += static_cast<int>(pair.t_holm < 0.05);
    by_ranks += static_cast<int>(pair.wilcoxon_holm < 0.05);
  }
  RecordProperty("by_t", by_t);
  RecordProperty("by_ranks", by_ranks);
  // 10 are expected, and from 4 to 18 come 98 times in 100.
  EXPECT_NEAR(by_t, 11, 7);
  EXPECT_NEAR(by_ranks, 11, 7);
}

}  // namespace
}  // namespace brood
