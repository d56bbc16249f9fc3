// The brood command, as a user runs it.
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "engine/files.h"
#include "engine/model_file.h"
#include "ga/settings/values.h"
#include "ga/store/run_store.h"
#include "tests/apps/process.h"
#include "tests/support/tiny_runs.h"

namespace brood {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

class Commands : public testing::Test {
 protected:
  Commands() {
    write_tiny_images(folder, "train", 129);
    write_tiny_images(folder, "t10k", 50);
    std::string toml;
    for (const auto& [name, value] : tiny_search_settings())
      toml.append(name).append(" = '").append(value).append("'\n");
    folder.write("tiny.toml", toml);
  }

  /// The words of `line` are the arguments. It runs on the tested device, unless it names one or needs none.
  Process start(const std::string& line, const std::string& input = {}, int file_size_limit = 0) const {
    const std::vector<std::string_view> words = split_text(line, " ");
    std::vector<std::string> arguments(words.begin(), words.end());
    if (words[0] != "history" && words[0] != "draw" && !line.starts_with("bench compare") &&
        line.find("--device") == std::string::npos) {
      arguments.insert(arguments.end(), {"--device", tested_device()});
    }
    return {folder.path(), arguments, input, file_size_limit};
  }

  std::string output(const std::string& line, const std::string& input = {}) const {
    const Ended ended = start(line, input).wait();
    EXPECT_EQ(ended.status, 0) << line << "\n" << ended.errors;
    return ended.output;
  }

  Json json(const std::string& line, const std::string& input = {}) const {
    return Json::parse(output(line + " --json", input));
  }

  void expect_exit(int status, const std::string& line, const std::string& phrase,
                   const std::string& input = {}) const {
    const Ended ended = start(line, input).wait();
    EXPECT_EQ(ended.status, status) << line;
    EXPECT_NE(ended.errors.find(phrase), std::string::npos) << line << "\n" << ended.errors;
  }

  static std::string search(const std::string& rest) { return "search . --config tiny.toml --out " + rest; }
  std::string model(const std::string& run) const { return read_file(folder / run / "model.safetensors"); }

  void expect_same_run(const std::string& one, const std::string& other) const {
    EXPECT_EQ(output("history " + one), output("history " + other));
    EXPECT_TRUE(model(one) == model(other)) << one << " and " << other << " have different models";
    EXPECT_TRUE(read_file(folder / one / "model.onnx") == read_file(folder / other / "model.onnx"));
  }

  std::function<bool()> once_in_final_training(const std::string& run) const {
    return [=, this] {
      return fs::exists(folder / run / "run.checkpoints/final") ||
             fs::exists(folder / run / "run.checkpoints/final-paced");
    };
  }

  TemporaryFolder folder;
};

TEST_F(Commands, SearchHandsBackItsFittestGenomeTrained) {
  const Json result = json(search("run"));
  EXPECT_EQ(result.at("evaluations"), 12);
  EXPECT_GT(result.at("test_accuracy").get<double>(), 0.7);
  EXPECT_GT(result.at("seconds").get<double>(), 0);
  const std::string genome = result.at("genome");
  EXPECT_EQ(to_string(read_model(folder / "run/model.safetensors").architecture), genome);
  EXPECT_EQ(result.at("parameters"),
            json("describe " + genome + " --input 1x8x8 --classes 3").at("parameters"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "run"), {}), 4)
      << "only run.db, the two models and the report";

  const Json history = json("history run").at("history");
  ASSERT_EQ(history.size(), 12);
  for (const Json& row : history) EXPECT_LE(row.at("fitness"), result.at("validation_accuracy"));
  EXPECT_TRUE(output("history run").starts_with("generation,genome,status,fitness,"));

  EXPECT_EQ(json("evaluate . --config tiny.toml --genomes -", genome).at("results").at(0).at("accuracy"),
            result.at("validation_accuracy"));
  EXPECT_EQ(json("train . --config tiny.toml --out alone --genome " + genome).at("test_accuracy"),
            result.at("test_accuracy"));
  EXPECT_TRUE(model("alone") == model("run"));
  EXPECT_EQ(json("resume run"), result);
}

TEST_F(Commands, TrainTakesAnyMemberOfTheParetoFront) {
  folder.write("mine.txt", "B16x2-Pmax\r\n# the smallest\r\nd4x1\r\n");
  output(search("run --finalists 2 --start-from mine.txt"));
  const Json history = json("history run").at("history");
  EXPECT_EQ(history.at(1).at("genome"), "D4x1");
  EXPECT_EQ(history.back().at("round"), 1);
  const Json front = json("history run --pareto parameters").at("history");
  for (const Json& member : front) {
    for (const Json& row : history) {
      EXPECT_FALSE(row.at("round") == 0 && row.at("parameters") < member.at("parameters") &&
                   row.at("accuracy") >= member.at("accuracy"));
    }
  }
  const std::string train =
      "train . --config tiny.toml --from run --pareto parameters --out member --member ";
  expect_exit(2, train + std::to_string(front.size() + 1), "--member");
  EXPECT_EQ(json(train + front.back().at("member").dump()).at("genome"), front.back().at("genome"));
  expect_exit(2, "history run --pareto latency", "--max-latency");
}

TEST_F(Commands, ABudgetedSearchSurvivesAKill) {
  expect_exit(2, "search . --out run --time-budget 10", "unit");
  int status = 2;
  // A slow or busy machine refuses the shorter budgets.
  for (int seconds = 4; status == 2 && seconds <= 64; seconds *= 4) {
    const std::string timed =
        "search . --out run --checkpoint-seconds 0 --time-budget " + std::to_string(seconds) + "s";
    status = start(timed).signal_when(SIGKILL, once_in_final_training("run")).status;
  }
  ASSERT_EQ(status, -SIGKILL);
  const std::string history = output("history run");
  EXPECT_TRUE(json("resume run").at("test_accuracy").is_number());
  EXPECT_EQ(output("history run"), history);
}

TEST_F(Commands, WithoutABudgetTheExpectedTimeComesFirst) {
  const std::string errors = start(search("run --generations 1")).wait().errors;
  EXPECT_LT(errors.find("expect about"), errors.find("generation 0"));
}

TEST_F(Commands, BenchRankingCorrelatesShortAndFullTrainings) {
  const Json result = json("bench ranking . --config tiny.toml --genomes -", "B8x1\nC8x1\nD4x1\nR8x1-Pmax\n");
  ASSERT_EQ(result.at("results").size(), 4);
  for (const Json& row : result.at("results")) EXPECT_GT(row.at("final_accuracy").get<double>(), 0.4);
  EXPECT_EQ(result.at("correlations").size(), 3);

  // Class 2 becomes rare.
  std::string labels = read_file(folder / "train-labels-idx1-ubyte");
  for (int image = 2; image < 111; image += 3) labels[8 + image] = static_cast<char>(image % 2);
  folder.write("train-labels-idx1-ubyte", labels);
  const auto final_accuracy = [&](const std::string& fitness) {
    return json("bench ranking . --config tiny.toml --genomes - --fitness " + fitness, "C8x1")
        .at("results")
        .at(0)
        .at("final_accuracy");
  };
  EXPECT_NE(final_accuracy("balanced"), final_accuracy("accuracy"));
}

TEST_F(Commands, LanesAndDevicesChangeNothingButTheSeedDoes) {
  output(search("one --lanes 1 --seed 0"));
  output(search("three --lanes 3"));
  expect_same_run("one", "three");
  output(search("twice --lanes 2 --device " + tested_device() + "," + tested_device()));
  expect_same_run("one", "twice");
  output(search("other --seed 1"));
  EXPECT_NE(output("history one"), output("history other"));
}

TEST_F(Commands, AKilledTrainingResumes) {
  const std::string train =
      "train . --config tiny.toml --genome B8x1-D4x2 --epochs 100 --checkpoint-seconds 0 --out ";
  output(train + "whole");
  ASSERT_EQ(start(train + "cut").signal_when(SIGKILL, once_in_final_training("cut")).status, -SIGKILL);
  expect_exit(2, "resume cut --generations 3", "not one");
  output("resume cut");
  EXPECT_TRUE(model("whole") == model("cut"));
  EXPECT_EQ(RunStore(folder / "cut").settings().at("final-epochs"), "100");
}

TEST_F(Commands, AFullDiskLosesNothing) {
  const std::string options = " --units B64x1..2,Pmax --population 2 --generations 2 --final-epochs 1";
  output(search("whole" + options));
  const Ended full = start(search("full" + options), "", 170'000).wait();
  EXPECT_EQ(full.status, 1);
  EXPECT_NE(full.errors.find("model.safetensors"), std::string::npos) << full.errors;
  EXPECT_FALSE(fs::exists(folder / "full/model.safetensors"));
  output("resume full");
  expect_same_run("whole", "full");
}

TEST_F(Commands, AnExtendedSearchEqualsALongerOne) {
  output(search("long --generations 7"));
  output(search("short --generations 1"));
  EXPECT_EQ(json("resume short --generations 7").at("generations"), 7);
  expect_same_run("long", "short");
  expect_exit(2, "resume short --generations 6", "already begun 7");
}

TEST_F(Commands, ResumingUnderAnotherVersionSaysSo) {
  output(search("run --generations 1"));
  RunStore::reopen(folder / "run").set_fact("version.brood", "0.0.1");
  expect_exit(0, "resume run --generations 2", "began with version.brood 0.0.1");
}

TEST_F(Commands, TestLabelsChangeOnlyTheTestFigure) {
  const Json honest = json(search("honest"));
  write_tiny_images(folder, "t10k", 50, 1);
  const Json shuffled = json(search("shuffled"));
  expect_same_run("honest", "shuffled");
  EXPECT_GT(honest.at("test_accuracy").get<double>(), shuffled.at("test_accuracy").get<double>() + 0.4);
}

TEST_F(Commands, AnExistingRunIsNeverOverwritten) {
  output(search("run --generations 1"));
  const std::string before = read_file(folder / "run/run.db") + model("run");
  expect_exit(2, search("run --seed 5"), "already holds a run");
  expect_exit(2, "train . --genome B8x1 --out run", "already holds a run");
  {
    const RunStore held = RunStore::reopen(folder / "run");
    expect_exit(2, "resume run --generations 2", "another brood process");
    EXPECT_EQ(json("history run").at("history").size(), 4);
  }
  write_tiny_images(folder, "train", 129, 1);
  expect_exit(2, "resume run --generations 2", "has changed");
  EXPECT_TRUE(read_file(folder / "run/run.db") + model("run") == before);
}

TEST_F(Commands, EveryGenomeFailingIsExitStatusOneWithTheCause) {
  expect_exit(1, search("run --rate 1e30"), "diverged");
  const Json history = json("history run").at("history");
  ASSERT_EQ(history.size(), 4);
  for (const Json& row : history) {
    EXPECT_EQ(row.at("status"), "diverged");
    EXPECT_TRUE(row.at("fitness").is_null());
  }
  expect_exit(1, "evaluate . --config tiny.toml --genomes - --rate 1e30", "diverged", "B8x1");
  expect_exit(1, "train . --config tiny.toml --genome B8x1 --out alone --rate 1e30", "diverged");
}

TEST_F(Commands, AThousandNetworksLeaveMemoryAndTheFolderLevel) {
  const std::string options =
      " --population 50 --length 1..6 --initial-length 3..6 --epochs 1 --train-limit 6 --validation-limit 3"
      " --lanes 2 --json --generations ";
  const Ended few = start(search("few" + options + "4")).wait();
  const Ended many = start(search("many" + options + "20")).wait();
  ASSERT_EQ(few.status, 0) << few.errors;
  ASSERT_EQ(many.status, 0) << many.errors;
  EXPECT_EQ(Json::parse(many.output).at("evaluations"), 1000);
  EXPECT_LT(many.peak_kilobytes, few.peak_kilobytes * 5 / 4);
  EXPECT_FALSE(fs::exists(folder / "many/run.checkpoints"));
  EXPECT_LT(fs::file_size(folder / "many/run.db"), 1000 * 1000);
}

TEST_F(Commands, HistoryKeepsTextAsText) {
  output(search("run --generations 1 --population 1"));
  Database database(folder / "run/run.db");
  database.run("UPDATE evaluations SET cause = ?", {"=1+1, \"x\""});
  database.run("UPDATE checksum SET value = NULL");
  EXPECT_TRUE(output("history run").ends_with(",\"'=1+1, \"\"x\"\"\",0\n"));
}

TEST_F(Commands, BadInputIsExitStatusTwoAndLeavesNoRun) {
  folder.write("misspelt.toml", "seed = 1\npopulaton = 4\n");
  folder.write("nested.toml", "[search]\nseed = 1\n");
  folder.write("broken.toml", "\npreset = quick\n");
  expect_exit(2, "search . --out run --config misspelt.toml",
              "misspelt.toml line 2: unknown setting 'populaton'");
  expect_exit(2, "search . --out run --config nested.toml", "top level");
  expect_exit(2, "search . --out run --config broken.toml", "broken.toml line 2");
  std::string dotted;
  for (int depth = 0; depth < 500'000; ++depth) dotted += "a.";
  folder.write("dotted.toml", dotted + "a = 1\n");
  expect_exit(2, "search . --out run --config dotted.toml", "more dots than the limit");
  expect_exit(2, "search . --out run --config absent.toml", "absent.toml");
  expect_exit(2, "search absent --out run", "absent");
  expect_exit(2, "search .", "--out");
  expect_exit(2, search("run --colour blue"), "--colour");
  expect_exit(2, search("run --population 0"), "population");
  expect_exit(2, search("run --lanes 0"), "--lanes");
  expect_exit(2, search("run --device abacus"), "abacus");
  expect_exit(2, search("run --max-parameters 10"), "max-parameters");
  expect_exit(2, search("tiny.toml/run"), "tiny.toml/run");
  expect_exit(2, "train . --out run --genome B8x1-Pmax-Pmax-Pmax-Pmax", "at most 3");
  expect_exit(2, "evaluate . --genomes -", "line 3: genome unit 'Q8'", "B8x1\n\nQ8\n");
  expect_exit(2, "evaluate . --genomes -", "no genome", "# none\n");
  expect_exit(2, "evaluate . --genomes -", "UTF-8",
              std::string("\xFF\xFE"
                          "B\0"
                          "8\0",
                          6));
  expect_exit(2, "describe Pmax-B8x1", "starts with a pooling unit");
  expect_exit(2, "describe B8x1 --input 32x32", "--input");
  expect_exit(2, "resume run", "holds no run");
  expect_exit(2, "history .", "holds no run");
  EXPECT_FALSE(fs::exists(folder / "run"));
}

TEST_F(Commands, FilesAsEditorsSaveThemGiveTheSameResult) {
  const std::string evaluate = "evaluate . --config tiny.toml --genomes -";
  const Json clean = json(evaluate, "B8x1-Pmax-Pmax-Pmax\nD4x1\nB8x1-Pmax-Pmax-Pmax\n").at("results");
  ASSERT_EQ(clean.size(), 3);
  EXPECT_EQ(json(evaluate,
                 "\xEF\xBB\xBF"
                 "b8x1-pmax-Pmax-PMAX \r\n\r\n# dense\r\n\tD4x1 # small\rB8x1-Pmax-Pmax-Pmax")
                .at("results"),
            clean);

  folder.write("typed.toml",
               "\xEF\xBB\xBF# mine\r\n\r\npopulation = 9\r\nunits = ['B8x1', 'R8x1']\r\n"
               "initial_length = [5, 6]\r\nmax_parameters = 1e5\r\nseed = 7");
  EXPECT_EQ(
      output("draw --config typed.toml --population 3"),
      output("draw --population 3 --units B8x1,R8x1 --initial-length 5..6 --max-parameters 100k --seed 7"));
}

TEST_F(Commands, DrawPrintsTheFirstGenerationOfTheSearch) {
  output(search("run --generations 1 --max-parameters 1500"));
  const Json history = json("history run").at("history");
  std::string genomes;
  for (const Json& row : history) {
    genomes += row.at("genome").get<std::string>() + "\n";
    EXPECT_LE(row.at("parameters"), 1500);
  }
  EXPECT_EQ(history.size(), 4);
  EXPECT_EQ(output("draw --config tiny.toml --input 1x8x8 --classes 3 --max-parameters 1500"), genomes);
}

TEST_F(Commands, DescribeCountsAsPyTorchDoes) {
  const Json described = json("describe R16x1 --input 3x32x32 --classes 10");
  EXPECT_EQ(described.at("parameters"), 2954);
  EXPECT_EQ(described.at("flops"), 2 * (32 * 32 * (3 * 16 + 9 * 16 * 16 + 16 * 16 + 3 * 16) + 16 * 10));
  EXPECT_GT(described.at("memory_bytes"), 128 * 32 * 32 * 16 * 2);
  EXPECT_EQ(described.at("units").at(0).at("output"), "16x32x32");
}

TEST_F(Commands, BenchCountsEveryImageAtEveryLaneCount) {
  const Json result =
      json("bench population --genomes - --steps 2 --warmup-steps 1 --lanes 1,5", "D2x1\nR4x1-Pmax\nD2x1\n");
  ASSERT_EQ(result.at("sweep").size(), 2);
  for (const Json& row : result.at("sweep")) {
    EXPECT_NEAR(row.at("images_per_second").get<double>() * row.at("seconds").get<double>(), 3 * 2 * 128,
                1e-6);
    EXPECT_LE(row.at("images_per_second"), result.at("images_per_second"));
  }
  EXPECT_GT(result.at("setup_seconds").get<double>(), 0);
}

constexpr const char* tiny_measurement = " --input 3x8x8 --batch 4 --samples 3 --cache-bytes 100k";

double column_sum(const Json& table, const char* column) {
  double sum = 0;
  for (const Json& row : table) sum += row.at(column).get<double>();
  return sum;
}

TEST_F(Commands, ProfileTablesAddUpToTheStep) {
  const Json one = json(std::string("profile B8x1-Pmax-D4x1 --top 99") + tiny_measurement);
  const Json two = json(std::string("profile --genomes - --top 99") + tiny_measurement,
                        "B8x1-Pmax-D4x1\nB8x1-Pmax-D4x1\n");
  for (const auto& [result, own_table] : {std::pair(one, "ops"), std::pair(two, "genomes")}) {
    for (const char* table : {own_table, "units", "shapes", "kinds"}) {
      EXPECT_NEAR(column_sum(result.at(table), "us") / 1000, result.at("ops_ms"), 1e-9) << table;
      EXPECT_EQ(column_sum(result.at(table), "bytes"), result.at("bytes").get<double>()) << table;
    }
    EXPECT_GT(result.at("shapes").front().at("gap_us"), result.at("shapes").back().at("gap_us"));
  }
  EXPECT_EQ(two.at("flops"), 2 * one.at("flops").get<std::int64_t>());
  EXPECT_EQ(one.at("units").at(2).at("unit"), "Pmax");
  EXPECT_EQ(one.at("units").at(2).at("count"), 2);

  const Json modelled = json("profile B8x1 --model 1,1e6");
  EXPECT_NEAR(modelled.at("roofline_ms"), modelled.at("bytes").get<double>() / 1e6, 1e-6);
}

TEST_F(Commands, TracesHoldEveryKernelAndChangeNoResult) {
  output(search("plain --generations 1"));
  const Json result = json(search("traced --generations 1 --lanes 2 --trace search.json"));
  expect_same_run("plain", "traced");
  const Json events = Json::parse(read_file(folder / "search.json")).at("traceEvents");
  const auto slices = std::ranges::count_if(events, [](const Json& event) { return event.at("ph") == "X"; });
  EXPECT_GT(slices, 100);
  EXPECT_EQ(result.at("kernels"), slices);
  EXPECT_EQ(result.at("kernels_lost"), 0);
  EXPECT_LT(result.at("overlap_share"), result.at("busy_share"));
  EXPECT_LE(result.at("busy_share"), 1);

  const auto bench = [&](const std::string& rest) {
    return json("bench population --genomes - --trace bench.json --lanes 1 " + rest, "D2x1\nR4x1\n");
  };
  const Json one_step = bench("--steps 1 --warmup-steps 2");
  EXPECT_EQ(one_step.at("overlap_share"), 0);
  EXPECT_EQ(bench("--steps 2 --warmup-steps 1").at("kernels"), 2 * one_step.at("kernels").get<int>());
}

TEST_F(Commands, BenchKernelsChecksAndTimesEveryContender) {
  const Json result = json(std::string("bench kernels B16x2 --top 3") + tiny_measurement);
  EXPECT_EQ(result.at("shapes").size(), 3);
  EXPECT_GT(result.at("distinct_shapes"), 3);
  EXPECT_EQ(result.at("wrong"), 0);
  const Json& costliest = result.at("kernels").at(0);
  EXPECT_EQ(costliest.at("op"), "convolve-backward");
  EXPECT_EQ(costliest.at("check"), "agrees");
  EXPECT_GT(costliest.at("cold_us").get<double>(), 0);
  EXPECT_GT(result.at("shapes").at(0).at("bare_us").get<double>(), 0);

  folder.write("kernels.json", result.dump());
  const Json compared = json("bench compare kernels.json kernels.json");
  EXPECT_EQ(compared.at("kernels").size(), result.at("kernels").size());
  EXPECT_EQ(compared.at("faster").get<int>() + compared.at("slower").get<int>(), 0);
}

TEST_F(Commands, BenchCompareWeighsAChangeAgainstTheNoise) {
  const auto write = [&](const char* name, const std::vector<std::pair<Json, double>>& timings, int samples) {
    Json file{{"format", 1}, {"device", "card"}, {"sharing", "alone"}, {"samples", samples}};
    for (const auto& [time, spread] : timings) {
      const std::string shape = std::to_string(file["kernels"].size());
      file["kernels"].push_back({{"op", "join"},
                                 {"shape", shape},
                                 {"contender", "shipped"},
                                 {"cold_us", time},
                                 {"cold_spread", spread}});
    }
    folder.write(name, file.dump());
  };
  write("before.json", std::vector<std::pair<Json, double>>(6, {100, 0.01}), 5);
  write("after.json", {{80, 0.01}, {120, 0.01}, {101, 0.01}, {120, 0.5}, {nullptr, 0}}, 5);
  const Json result = json("bench compare before.json after.json");
  std::string verdicts;
  for (const Json& row : result.at("kernels")) verdicts += row.at("verdict").get<std::string>() + " ";
  EXPECT_EQ(verdicts, "faster slower same inconclusive inconclusive ");
  EXPECT_EQ(result.at("unmatched"), 1);
  write("once.json", {{80, 0}}, 1);
  EXPECT_EQ(json("bench compare before.json once.json").at("inconclusive"), 1);
}

TEST_F(Commands, BenchMemorySamplesAfterEachGeneration) {
  const Json result = json("bench memory --config tiny.toml --input 1x8x8 --networks 10");
  EXPECT_EQ(result.at("trained"), 10);
  ASSERT_EQ(result.at("samples").size(), 3);
  EXPECT_GT(result.at("samples").at(2).at("host_bytes"), 1'000'000);
}

TEST_F(Commands, MeasuringCommandsNameWhatIsWrong) {
  expect_exit(2, "profile", "either a genome");
  expect_exit(2, "profile B8x1 --rival fastest", "no rival 'fastest'");
  expect_exit(2, std::string("bench kernels B8x1 --rivals fastest") + tiny_measurement, "no rival 'fastest'");
  expect_exit(2, "profile B8x1 --model 3000", "GB/s and TFLOP/s");
  expect_exit(2, search("run --trace missing/trace.json"), "cannot write");
  EXPECT_FALSE(fs::exists(folder / "run"));
  expect_exit(2, "bench compare tiny.toml tiny.toml", "tiny.toml is not the output");
  expect_exit(2, "bench memory --units B8x1 --length 1 --initial-length 1 --pools 0", "only 1 distinct");
}

TEST_F(Commands, DoctorPassesItsSelfTest) {
  EXPECT_EQ(json("doctor").at("devices").at(0).at("self_test"), "passed");
}

}  // namespace
}  // namespace brood
