// Whole runs, on a real device that can be made to fail.
#include "ga/network/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "engine/device_choice.h"
#include "engine/files.h"
#include "ga/compare/run.h"
#include "ga/network/speed.h"
#include "ga/svm/run.h"
#include "tests/support/refusal.h"
#include "tests/support/tiny_runs.h"

namespace brood {
namespace {

struct Script {
  std::int64_t memory_bytes = 1'000'000'000;
  std::string own_rules;
  std::string adopted_rules;
  bool measuring_speed = false;  ///< a new run's first allocation, which is not counted
  std::vector<std::int64_t> allocations;
  /// Asked with the number of each allocation, from 0. May throw; true makes that network diverge.
  std::function<bool(int)> on_allocation = [](int) { return false; };
};

class DivergingArena final : public Arena {
 public:
  explicit DivergingArena(std::unique_ptr<Arena> real) : real_(std::move(real)) {}
  void zero(Offset offset, std::int64_t bytes) override { real_->zero(offset, bytes); }
  void write(Offset offset, std::span<const std::byte> bytes) override { real_->write(offset, bytes); }
  void read(Offset offset, std::span<std::byte> bytes) override { real_->read(offset, bytes); }
  int count_correct(Offset predictions, ImageSpan images) override {
    return real_->count_correct(predictions, images);
  }
  std::unique_ptr<Executable> prepare(std::span<const Op> ops, ImageSpan images) override {
    const std::array<std::int32_t, 1> diverged{1};
    real_->write(offsetof(StepState, diverged), std::as_bytes(std::span(diverged)));
    return real_->prepare(ops, images);
  }

 private:
  std::unique_ptr<Arena> real_;
};

class ScriptedLane final : public Lane {
 public:
  ScriptedLane(std::unique_ptr<Lane> real, Script& script) : real_(std::move(real)), script_(script) {}
  std::unique_ptr<Arena> allocate(std::int64_t bytes) override {
    if (std::exchange(script_.measuring_speed, false)) return real_->allocate(bytes);
    script_.allocations.push_back(bytes);
    if (!script_.on_allocation(static_cast<int>(script_.allocations.size()) - 1))
      return real_->allocate(bytes);
    return std::make_unique<DivergingArena>(real_->allocate(bytes));
  }

 private:
  std::unique_ptr<Lane> real_;
  Script& script_;
};

/// It has one lane, so the script needs no lock.
class ScriptedDevice final : public Device {
 public:
  explicit ScriptedDevice(Script& script) : script_(script) {}
  DeviceInfo info() const override { return {real_->info().kind, "scripted", script_.memory_bytes}; }
  Target target(Sharing sharing) override { return real_->target(sharing); }
  std::unique_ptr<DeviceImages> upload(std::shared_ptr<const ImageSet> images) override {
    return real_->upload(images);
  }
  std::unique_ptr<Lane> make_lane(Sharing sharing) override {
    return std::make_unique<ScriptedLane>(real_->make_lane(sharing), script_);
  }
  std::string rules() override { return script_.own_rules; }
  void adopt_rules(const std::string& rules) override { script_.adopted_rules = rules; }

 private:
  std::unique_ptr<Device> real_ = open_device(tested_device());
  Script& script_;
};

/// The arena that the probe asks for. Nothing is trained.
std::int64_t speed_probe_bytes(const Problem& problem, std::int64_t memory_bytes) {
  Script script{.memory_bytes = memory_bytes};
  script.on_allocation = [](int) -> bool { throw Unsupported("far enough"); };
  ScriptedDevice device(script);
  EXPECT_THROW(measure_speed(device, problem, 0), Unsupported);
  return script.allocations.at(0);
}

TEST(SpeedProbe, TakesFewerOfLargeImagesAndKeepsToTheMemory) {
  constexpr std::int64_t plenty = std::int64_t{1} << 40;
  for (const bool gpu : {false, true}) {
    const auto bytes = [&](int side, std::int64_t memory_bytes) {
      return speed_probe_bytes({.image = {3, side, side}, .gpu = gpu}, memory_bytes);
    };
    EXPECT_LT(bytes(max_image_side, plenty), std::int64_t{1} << 30);
    const std::int64_t usual = bytes(32, plenty);
    EXPECT_LE(bytes(32, usual * 3 / 2), usual * 3 / 4);
  }
}

class Runs : public testing::Test {
 protected:
  Runs() { write_tiny_images(folder, "train", 129); }

  Hardware hardware() {
    script.allocations.clear();
    Hardware scripted;
    scripted.devices.push_back(std::make_unique<ScriptedDevice>(script));
    return scripted;
  }
  RunResult search(std::string_view name) {
    script.measuring_speed = true;
    return start_run({folder / name, folder.path(), settings}, hardware(), silent);
  }
  RunResult resume(std::string_view name) { return resume_run({folder / name}, hardware(), silent); }
  Population history(std::string_view name, bool repeats = false) {
    return RunStore(folder / name).history(repeats);
  }

  /// All that the store gives of a run.
  std::string contents(std::string_view name) {
    RunStore store(folder / name);
    std::string text = fmt::format("{} {} {} {} {}", store.settings(), store.split().validation,
                                   store.phases(), store.fact("fingerprint"), store.result().value().genome);
    for (const Individual& one : store.history(true))
      text += fmt::format("{} {} {} {}", one.genome, one.parent, one.score.fitness.value(), one.score.flops);
    for (const StoredGeneration& generation : store.generations())
      text += fmt::format("{} {}", generation.survivors, generation.strategy_probabilities);
    return text;
  }

  std::string history_and_model(std::string_view name) {
    std::string text;
    for (const Individual& one : history(name)) {
      text += one.genome + to_string(one.score.status) + std::to_string(one.score.loss.value_or(-1));
    }
    return text + read_file(folder / name / "model.safetensors");
  }

  TemporaryFolder folder{"/dev/shm"};  // where a commit does not wait for a disk
  SettingValues settings = tiny_search_settings();
  Script script;
  Reporter silent;
};

TEST_F(Runs, NoEvaluationRunsTwice) {
  settings.merge(SettingValues{{"redraw-repeats", "false"}, {"mutation-probability", "0.2"}});
  const RunResult result = search("run");
  std::set<std::string> distinct;
  for (const Individual& one : history("run", true)) distinct.insert(one.genome);
  ASSERT_EQ(history("run", true).size(), 12);
  ASSERT_LT(distinct.size(), 12);
  EXPECT_EQ(history("run").size(), distinct.size());
  EXPECT_EQ(result.search.value().evaluations, distinct.size());
  EXPECT_EQ(script.allocations.size(), distinct.size() + 1) << "one more for the winner";
  EXPECT_FALSE(result.winner.test_accuracy.has_value()) << "there is no test set";

  EXPECT_EQ(resume("run").winner.genome, result.winner.genome);
  EXPECT_TRUE(script.allocations.empty());
}

TEST_F(Runs, AFailureIsAStatusAndNeverWins) {
  script.on_allocation = [](int number) {
    if (number == 2) throw Unsupported("no kernel for it");
    return number == 0 || number == 6 || number == 11;
  };
  const RunResult result = search("run");
  std::map<Status, int> counts;
  for (const Individual& one : history("run")) {
    ++counts[one.score.status];
    const bool ok = one.score.status == Status::ok;
    EXPECT_EQ(one.score.fitness.has_value(), ok);
    EXPECT_EQ(one.score.cause.empty(), ok);
    EXPECT_TRUE(ok || one.genome != result.winner.genome);
    EXPECT_LE(one.score.fitness.value_or(0), result.search.value().validation_accuracy.value());
  }
  EXPECT_EQ(counts, (std::map<Status, int>{{Status::ok, 8}, {Status::diverged, 3}, {Status::failed, 1}}));
}

TEST_F(Runs, TooLargeIsDecidedBeforeAllocationAndReplayedOnResume) {
  settings["units"] = "B8x1,B4096x1";
  settings["initial-length"] = settings["length"] = "1";
  script.memory_bytes = 200'000'000;
  const RunResult result = search("run");
  EXPECT_EQ(result.winner.genome, "B8x1");
  EXPECT_EQ(result.search.value().evaluations, 1);
  EXPECT_EQ(script.allocations.size(), 2);
  const Population evaluated = history("run");
  const auto large = std::ranges::find(evaluated, "B4096x1", &Individual::genome);
  ASSERT_NE(large, evaluated.end());
  EXPECT_EQ(large->score.status, Status::too_large);
  EXPECT_FALSE(large->score.fitness.has_value());

  script.memory_bytes *= 1000;
  resume("run");
  EXPECT_TRUE(script.allocations.empty());
}

TEST_F(Runs, DataThatDoesNotFitIsRefusedAtTheStart) {
  script.memory_bytes = 8000;
  EXPECT_TRUE(refuses([&] { search("run"); }, {"8256 bytes", "8000", "--train-limit"}));
  EXPECT_FALSE(std::filesystem::exists(folder / "run"));
}

TEST_F(Runs, ADeviceFaultScoresNothingAndTheRunResumesWithItsOwnRules) {
  search("whole");
  script.own_rules = "as first tuned";
  script.on_allocation = [](int number) { return number == 6 ? throw DeviceFault("broken") : false; };
  EXPECT_THROW(search("broken"), DeviceFault);
  EXPECT_EQ(history("broken").size(), 6);

  script = {.own_rules = "tuned again"};
  resume("broken");
  EXPECT_EQ(script.adopted_rules, "as first tuned");
  EXPECT_EQ(script.allocations.size(), 7) << "six genomes and the winner";
  EXPECT_TRUE(history_and_model("broken") == history_and_model("whole"));
}

TEST_F(Runs, TheFittestRaceWithFreshSeedsAndLongerTrainings) {
  settings["finalists"] = "6";
  settings["epochs"] = "0.5";
  const RunResult result = search("run");
  const std::vector<Round> rounds = RunStore(folder / "run").rounds();
  ASSERT_EQ(rounds.size(), 2);
  Population field = history("run");
  for (const auto& [round, entrants, epochs] :
       {std::tuple(rounds[0], 6U, 1.5), std::tuple(rounds[1], 2U, 4.5)}) {
    EXPECT_EQ(round.epochs, epochs);
    ASSERT_EQ(round.entrants.size(), entrants);
    std::ranges::stable_sort(field, ranks_before, &Individual::score);
    for (unsigned place = 0; place < entrants; ++place)
      EXPECT_EQ(round.entrants[place].genome, field[place].genome);
    field = round.entrants;
  }
  const Individual best = std::ranges::min(field, ranks_before, &Individual::score);
  EXPECT_EQ(result.winner.genome, best.genome);
  EXPECT_EQ(result.search.value().validation_accuracy, best.score.accuracy);
  EXPECT_EQ(result.search.value().evaluations, 12 + 6 + 2);

  script.on_allocation = [](int number) { return number == 15 ? throw DeviceFault("broken") : false; };
  EXPECT_THROW(search("broken"), DeviceFault);
  script = {};
  resume("broken");
  EXPECT_EQ(script.allocations.size(), 3 + 2 + 1);
  EXPECT_TRUE(history_and_model("broken") == history_and_model("run"));
}

TEST_F(Runs, TheUsersGenomesComeFirst) {
  settings["start-from"] = "c12x2-pmax-b20x1, S2-C8x1";
  search("run");
  EXPECT_EQ(history("run").at(0).genome, "C12x2-Pmax-B20x1");
  EXPECT_EQ(history("run").at(1).genome, "S2-C8x1");
  settings["max-parameters"] = "1000";
  EXPECT_TRUE(refuses([&] { search("limited"); }, {"C12x2-Pmax-B20x1", "max-parameters"}));
}

TEST_F(Runs, ANetworkThatIsTooSlowIsTurnedAwayUntrained) {
  settings["max-latency"] = "1h";
  search("run");
  for (const Individual& one : history("run")) EXPECT_GT(one.score.latency.value(), 0);
  settings["max-latency"] = "0.001us";
  EXPECT_THROW(search("slow"), std::runtime_error);
  ASSERT_EQ(history("slow").size(), 4);
  for (const Individual& one : history("slow")) EXPECT_EQ(one.score.status, Status::too_large);
}

TEST_F(Runs, ABudgetThatCannotBeMetIsRefusedAtTheStart) {
  settings["time-budget"] = "1ms";
  EXPECT_TRUE(refuses([&] { search("run"); }, {"time-budget 1ms", "loading took"}));
  EXPECT_TRUE(script.measuring_speed) << "the device was timed for nothing";
  settings["time-budget"] = "1m";
  settings["epochs"] = "100000";
  settings["population"] = "500";
  settings["length"] = settings["initial-length"] = "8";
  EXPECT_TRUE(refuses([&] { search("run"); }, {"time-budget 1m", "need about"}));
  EXPECT_FALSE(std::filesystem::exists(folder / "run"));
}

TEST_F(Runs, ASearchThatOutlastsItsBudgetStillEndsWithAModel) {
  settings["time-budget"] = "1m";
  script.on_allocation = [](int number) { return number == 2 ? throw DeviceFault("broken") : false; };
  EXPECT_THROW(search("run"), DeviceFault);
  RunStore::reopen(folder / "run").add_seconds("search", 7200);
  script = {};
  const RunResult result = resume("run");
  EXPECT_EQ(history("run").size(), 2);
  EXPECT_EQ(result.winner.genome, std::ranges::min(history("run"), ranks_before, &Individual::score).genome);
  EXPECT_TRUE(std::filesystem::exists(result.model));
  EXPECT_LT(result.winner.curve.back().epochs, 6);
}

TEST_F(Runs, ARaceThatIsCutShortKeepsItsLastWholeRound) {
  settings["time-budget"] = "1m";
  settings["finalists"] = "6";
  script.on_allocation = [](int number) { return number == 12 + 6 ? throw DeviceFault("broken") : false; };
  EXPECT_THROW(search("run"), DeviceFault);
  RunStore::reopen(folder / "run").add_seconds("race", 7200);
  script = {};
  RunStore store(folder / "run");
  const Individual leader = std::ranges::min(store.rounds().at(0).entrants, ranks_before, &Individual::score);
  for (int sitting = 0; sitting < 2; ++sitting) EXPECT_EQ(resume("run").winner.genome, leader.genome);
  EXPECT_EQ(RunStore(folder / "run").rounds().size(), 1);
}

TEST_F(Runs, TheFinalBatchShrinksToFit) {
  settings = {{"batch", "2..32"}, {"final-epochs", "60"}, {"test-share", "0"}};
  const auto train = [&](std::string_view name) {
    script.measuring_speed = true;
    start_run({folder / name, folder.path(), settings, parse_architecture("C8x1")}, hardware(), silent);
    return script.allocations.back();
  };
  script.memory_bytes = train("roomy");
  EXPECT_LT(train("tight"), script.memory_bytes);
}

TEST_F(Runs, TheClocksDecisionsAreReplayed) {
  // A slow or busy machine refuses the shorter budgets.
  for (const char* budget : {"2s", "6s", "20s", "60s"}) {
    settings = {{"time-budget", budget}, {"validation-share", "0.25"}};
    if (!refuses([&] { search("run"); }, {"time-budget", "too short"})) break;
  }
  const std::string first = history_and_model("run");
  std::filesystem::remove(folder / "run/model.safetensors");
  resume("run");
  EXPECT_EQ(script.allocations.size(), 1);
  EXPECT_TRUE(history_and_model("run") == first);
}

TEST_F(Runs, TheStoreHoldsTheSplitAndTheResolvedSettings) {
  settings["flip"] = "auto";
  search("run");
  RunStore store(folder / "run");
  EXPECT_EQ(store.settings().size(), search_settings().settings().size());
  EXPECT_NE(store.settings().at("flip"), "auto");
  const Split split = store.split();
  EXPECT_NEAR(static_cast<double>(split.validation.size()), 129 * 0.25, 1);
  EXPECT_EQ(split.training.size() + split.validation.size(), 129);
}

TEST_F(Runs, AStoreThatCannotBeTrustedIsRefused) {
  search("run");
  const std::string sound = read_file(folder / "run/run.db");
  for (const char* edit : {"DELETE FROM split WHERE image = 3", "DELETE FROM evaluations WHERE rowid = 2",
                           "UPDATE evaluations SET fitness = 1 WHERE rowid = 1", "DROP TABLE rounds",
                           "UPDATE settings SET value = '1' WHERE name = 'seed'", "DELETE FROM checksum",
                           "INSERT INTO facts VALUES ('search_cut', '0')",
                           "UPDATE individuals SET genome = 'R8x9' WHERE generation = 1"}) {
    Database(folder.write("run/run.db", sound)).run(edit);
    EXPECT_TRUE(refuses([&] { resume("run"); }, {"run.db is damaged"})) << edit;
    EXPECT_TRUE(refuses([&] { history("run"); }, {"run.db is damaged"})) << edit;
  }
  Database(folder / "run/run.db").run("UPDATE checksum SET value = NULL");
  EXPECT_TRUE(refuses([&] { resume("run"); }, {"generation 1 does not replay"}));
  Database(folder / "run/run.db").run("PRAGMA user_version = 99");
  EXPECT_TRUE(refuses([&] { resume("run"); }, {"format 99"}));
  folder.write("run/run.db", "");
  EXPECT_TRUE(refuses([&] { resume("run"); }, {"not a run database"}));
  folder.write("run/run.db", std::string(4096, 'x'));
  EXPECT_TRUE(refuses([&] { resume("run"); }, {"run.db", "not a database"}));
}

TEST_F(Runs, DamageToTheStoreIsRefusedOrHarmless) {
  search("run");
  const std::string expected = contents("run");
  const std::string sound = read_file(folder / "run/run.db");
  RandomStream random(0, "damage");
  for (int trial = 0; trial < 200; ++trial) {
    // Most of the file is unused, and zero.
    std::size_t place = trial % 10 == 0 ? random.below(100) : random.below(sound.size());
    while (place >= 100 && sound[place] == 0) place = random.below(sound.size());
    std::string damaged = sound;
    damaged[place] ^= static_cast<char>(1 << random.below(8));
    if (trial % 10 == 1) damaged.resize(place);
    if (trial % 10 == 2) damaged.replace(place / 512 * 512, 512, 512, '\0');
    std::filesystem::remove_all(folder / "run");
    std::filesystem::create_directory(folder / "run");
    folder.write("run/run.db", damaged);
    try {
      EXPECT_TRUE(contents("run") == expected) << "at byte " << place;
    } catch (const BadInput& error) {
      EXPECT_NE(std::string(error.what()).find("run.db"), std::string::npos) << error.what();
    }
  }
}

TEST_F(Runs, ADamagedModelIsNamedAndAMissingOneIsTrainedAgain) {
  search("run");
  for (const std::string name : {"run/model.safetensors", "run/model.onnx"}) {
    const std::string sound = read_file(folder / name);
    std::string damaged = sound;
    damaged[damaged.size() / 2] ^= 1;
    folder.write(name, damaged);
    EXPECT_TRUE(refuses([&] { resume("run"); }, {name, "damaged"}));
    std::filesystem::remove(folder / name);
    std::filesystem::create_directory(folder / "run/run.checkpoints");
    folder.write("run/run.checkpoints/final", "not a checkpoint");
    resume("run");
    EXPECT_TRUE(read_file(folder / name) == sound);
  }
}

TEST_F(Runs, AReplacedModelIsNeverOverwritten) {
  search("run");
  folder.write("run/model.onnx", "mine");
  EXPECT_TRUE(refuses(
      [&] {
        resume_run({folder / "run", {}, 9}, hardware(), silent);
      },
      {"model.onnx", "replaced"}));
  EXPECT_EQ(RunStore(folder / "run").fact("extended"), "");
  std::filesystem::remove(folder / "run/model.safetensors");
  EXPECT_TRUE(refuses([&] { resume("run"); }, {"model.onnx", "replaced"}));
  EXPECT_TRUE(read_file(folder / "run/model.onnx") == "mine");
}

TEST(RunStore, ALongEvaluationDoesNotWaitForTheNextChange) {
  const TemporaryFolder folder;
  RunStore store = RunStore::create(folder.path(), {}, {}, {});
  // Commits in a row soon use up their share of the time.
  for (int turn = 0; turn < 20; ++turn) {
    store.add_seconds("search", 1);
    store.commit();
  }
  store.add_score("conditions", "C8x1", {.seconds = 3600});
  EXPECT_TRUE(RunStore(folder.path()).find_score("conditions", "C8x1").has_value());
}

TEST(RunStore, WaitingChangesAreHiddenFromReadersAndDoNotHoldThemUp) {
  const TemporaryFolder folder;
  RunStore store = RunStore::create(folder.path(), {{"kind", "old"}}, {}, {});
  RunStore before(folder.path());
  store.together([&] {
    store.set_fact("kind", std::string(5'000'000, 'x'));  // more than SQLite's cache holds
    EXPECT_EQ(RunStore(folder.path()).fact("kind"), "old");
    store.set_fact("kind", "new");
  });
  store.commit();
  EXPECT_EQ(before.fact("kind"), "old");
  EXPECT_EQ(RunStore(folder.path()).fact("kind"), "new");
}

TEST(RunStore, NothingIsStoredAfterAChangeThatFailed) {
  const TemporaryFolder folder;
  {
    RunStore store = RunStore::create(folder.path(), {}, {}, {});
    const auto failing = [&] {
      store.set_fact("first", "1");
      throw std::length_error("no room");
    };
    EXPECT_THROW(store.together(failing), std::length_error);
    EXPECT_THROW(store.set_fact("second", "2"), std::length_error);
  }
  RunStore store(folder.path());
  EXPECT_EQ(store.fact("first") + store.fact("second"), "");
}

TEST(RunStore, ANewRunOverwritesNothingButTheJournalOfADeletedOne) {
  const TemporaryFolder folder;
  folder.write("model.libsvm", "mine");
  EXPECT_TRUE(refuses([&] { RunStore::create(folder.path(), {}, {}, {}); }, {"model.libsvm", "--out"}));
  std::filesystem::remove(folder / "model.libsvm");

  RunStore::create(folder / "old", {{"kind", "old"}}, {}, {});
  Database old(folder / "old/run.db");
  old.run("PRAGMA synchronous = OFF");  // The journal is then complete before the commit.
  old.run("BEGIN");
  old.run("DELETE FROM facts");
  std::filesystem::copy(folder / "old/run.db-journal", folder.path());
  EXPECT_EQ(RunStore::create(folder.path(), {{"kind", "new"}}, {}, {}).fact("kind"), "new");
}

// These also give ThreadSanitizer whole runs to watch.

TEST(Threads, ChangeNoSearchForNetworks) {
  const TemporaryFolder folder;
  write_tiny_images(folder, "train", 60);
  SettingValues settings = tiny_search_settings();
  settings["finalists"] = "2";
  settings["checkpoint-seconds"] = "0.001";
  Reporter silent;
  const auto with_lanes = [&](int lanes) {
    const Hardware hardware = open_hardware(tested_device(), lanes);
    const std::filesystem::path out = folder / std::to_string(lanes);
    return std::pair(read_file(start_run({out / "search", folder.path(), settings}, hardware, silent).model),
                     start_comparison({std::string(network_comparison),
                                       out / "compare",
                                       folder.path(),
                                       settings,
                                       {{"algorithm=ga,random"}},
                                       2},
                                      hardware, silent)
                         .trials);
  };
  EXPECT_TRUE(with_lanes(1) == with_lanes(4));
}

TEST(Threads, ChangeNoSearchForAnSvm) {
  const TemporaryFolder folder;
  std::string text = "x,y,label\n";
  RandomStream random(0, "rows");
  for (int row = 0; row < 90; ++row)
    text += fmt::format("{},{},c{}\n", row % 3 + 2 * random.unit(), random.unit(), row % 3);
  const std::filesystem::path table = folder.write("table.csv", text);
  const SettingValues settings{{"population", "4"}, {"generations", "2"}, {"folds", "3"}};
  Reporter silent;
  const auto with_lanes = [&](int lanes) {
    const Hardware hardware = open_hardware(tested_device(), lanes);
    const std::filesystem::path out = folder / std::to_string(lanes);
    start_svm_run({out / "search", table, {}, settings}, hardware, silent);
    return std::pair(
        read_file(out / "search/model.safetensors"),
        start_comparison(
            {std::string(svm_comparison), out / "compare", table, settings, {{"elitism=0,1"}}, 4}, hardware,
            silent)
            .trials);
  };
  EXPECT_TRUE(with_lanes(1) == with_lanes(8));
}

}  // namespace
}  // namespace brood
