// `brood svm`, and the other commands on its runs, as a user runs them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>

#include "apps/svm_bench/libsvm.h"
#include "engine/files.h"
#include "engine/table/folds.h"
#include "engine/tensor_file.h"
#include "ga/genetic/random_stream.h"
#include "ga/settings/values.h"
#include "ga/svm/problem.h"
#include "ga/svm/run_record.h"
#include "tests/apps/process.h"
#include "tests/support/tiny_runs.h"

namespace brood {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Three rings in x and y, on different scales. The other columns say nothing of the class.
std::string rings(int rows, std::uint64_t seed, double blur = 0.5) {
  RandomStream random(seed, "rings");
  std::string text = "id,x,noise,colour,y,same,ring\n";
  for (int row = 0; row < rows; ++row) {
    const double radius = row % 3 + blur * random_unit(random.bits());
    const double angle = 6.283 * random_unit(random.bits());
    text += fmt::format("{},{:.3f},{:.3f},{},{:.1f},1,{}\n", row, radius * std::cos(angle),
                        random_unit(random.bits()), random.chance(0.5) ? "red" : "blue",
                        500 + 100 * radius * std::sin(angle), std::array{"inner", "middle", "=1+1"}[row % 3]);
  }
  return text;
}

class SvmCommands : public testing::Test {
 protected:
  SvmCommands() {
    folder.write("rings.csv", rings(150, 1));
    folder.write("test.csv", rings(90, 2));
  }

  Process start(const std::string& line) const {
    const std::vector<std::string_view> words = split_text(line, " ");
    std::vector<std::string> arguments(words.begin(), words.end());
    if (words[0] == "svm") arguments.insert(arguments.end(), {"--device", tested_device()});
    return {folder.path(), arguments};
  }
  Ended succeed(const std::string& line) const {
    Ended ended = start(line).wait();
    EXPECT_EQ(ended.status, 0) << line << "\n" << ended.errors;
    return ended;
  }
  Json json(const std::string& line) const { return Json::parse(succeed(line + " --json").output); }

  void expect_refusal(const std::string& line, const std::string& phrase) const {
    const Ended ended = start(line).wait();
    EXPECT_EQ(ended.status, 2) << line;
    EXPECT_TRUE(ended.errors.find(phrase) != std::string::npos) << line << "\n" << ended.errors;
  }

  void expect_same_run(const std::string& one, const std::string& other) const {
    EXPECT_EQ(succeed("history " + one).output, succeed("history " + other).output);
    EXPECT_TRUE(read_file(folder / one / "model.safetensors") ==
                read_file(folder / other / "model.safetensors"));
  }

  std::vector<std::string> predicted(const std::string& run, const std::string& table) const {
    const Json result = json("predict " + run + " " + table);
    std::vector<std::string> labels;
    for (const Json& row : result.at("predictions")) labels.push_back(row.at("label"));
    return labels;
  }

  TemporaryFolder folder;
};

TEST_F(SvmCommands, SearchHandsBackItsFittestSettingAndAnHonestEstimate) {
  const Ended ended = succeed("svm rings.csv --out run --json");
  for (const char* line : {"header on line 1", "label: ring", "numeric: x, noise, y", "categorical: colour",
                           "left out as constant: same", "left out as identifier: id"}) {
    EXPECT_TRUE(ended.errors.find(line) != std::string::npos) << line << "\n" << ended.errors;
  }
  const Json result = Json::parse(ended.output);
  EXPECT_EQ(result.at("test_method"), "held-out rows");
  EXPECT_EQ(result.at("test_rows"), 30);
  EXPECT_GT(result.at("test_accuracy").get<double>(), 0.85);
  const Json history = json("history run").at("history");
  EXPECT_EQ(history.size(), result.at("evaluations"));
  const Json& fittest = *std::max_element(
      history.begin(), history.end(),
      [](const Json& one, const Json& other) { return one.at("fitness") < other.at("fitness"); });
  EXPECT_EQ(fittest.at("fitness"), result.at("cv_accuracy"));
  EXPECT_EQ(fittest.at("gamma"), result.at("best").at("gamma"));

  folder.write("new.csv", "y;extra;colour;noise;x\n500;a;green;;0,1\n625;b;red;0,5;0\n500;c;;0,5;-2,3\n");
  EXPECT_EQ(predicted("run", "new.csv"), (std::vector<std::string>{"inner", "middle", "=1+1"}));
  EXPECT_TRUE(succeed("predict run new.csv").output.ends_with("new.csv:4,'=1+1\n"));
  folder.write("short.csv", "x,noise,colour\n1,1,red\n");
  expect_refusal("predict run short.csv", "needs: y");
}

TEST_F(SvmCommands, TestRowsDecideNothing) {
  const Json result = json("svm rings.csv --out run --generations 2 --test test.csv");
  const std::vector<std::string> labels = predicted("run", "test.csv");
  int right = 0;
  for (int row = 0; row < 90; ++row)
    right += static_cast<int>(labels.at(row) == std::array{"inner", "middle", "=1+1"}[row % 3]);
  EXPECT_DOUBLE_EQ(result.at("test_accuracy").get<double>(), right / 90.0);

  folder.write("odd.csv", "ring,x,y,noise,colour\nnew,1e6,0,0,pink\nmiddle,0,500,0.5,red\n");
  EXPECT_EQ(json("svm rings.csv --out odd --generations 2 --test odd.csv").at("test_accuracy"), 0.0);
  expect_same_run("run", "odd");
}

TEST_F(SvmCommands, HeldOutRowsDecideNothing) {
  succeed("svm rings.csv --out run --generations 2 --refit false");
  const std::string table = rings(150, 1);
  const std::vector<std::string_view> views = split_text(table, "\n");
  std::vector<std::string> lines(views.begin(), views.end());
  const std::array changed{"7,99,{},pink,9,2,inner", "7,,{},pink,9,2,middle", "7,99,{},,9,2,=1+1"};
  for (const int row : RunStore(folder / "run").split().validation)
    lines[row + 1] = fmt::format(fmt::runtime(changed[row % 3]), row);
  folder.write("changed.csv", fmt::format("{}", fmt::join(lines, "\n")));
  EXPECT_LT(
      json("svm changed.csv --out changed --generations 2 --refit false").at("test_accuracy").get<double>(),
      0.7);
  expect_same_run("run", "changed");
}

TEST_F(SvmCommands, NestedFoldsAreNotFlatteredByTheSearch) {
  RandomStream random(1, "noise");
  std::string noise;
  for (int row = 0; row < 60; ++row) {
    for (int column = 0; column < 20; ++column) noise += fmt::format("{:.2f},", random_unit(random.bits()));
    noise += row % 2 == 0 ? "a\n" : "b\n";
  }
  folder.write("noise.csv", noise);
  const Json result =
      json("svm noise.csv --out run --outer-folds 3 --feature-genes true --generations 12 --folds 5");
  EXPECT_EQ(result.at("test_rows"), 60);
  EXPECT_GT(result.at("cv_accuracy").get<double>(), 0.65);
  EXPECT_LT(result.at("test_accuracy_low").get<double>(), 0.5);
}

TEST_F(SvmCommands, CopiesOfARowFlatterNoEstimate) {
  std::string noise = "id,a,b,c,d,e,f,kind\n";
  for (int row = 0; row < 400; ++row) {
    RandomStream random(row % 100, "noise");
    noise += fmt::format("{},", row);
    for (int column = 0; column < 6; ++column) noise += fmt::format("{:.3f},", random_unit(random.bits()));
    noise += row % 2 == 0 ? "a\n" : "b\n";
  }
  folder.write("noise.csv", noise);
  for (const auto& [options, tested] : {std::pair("--out held", 20), {"--out nested --outer-folds 2", 100}}) {
    const Ended ended = succeed(fmt::format("svm noise.csv --generations 1 --json {}", options));
    EXPECT_TRUE(ended.errors.find("copies of other rows: 300") != std::string::npos) << ended.errors;
    const Json result = Json::parse(ended.output);
    EXPECT_EQ(result.at("test_rows"), tested);
    EXPECT_LT(result.at("test_accuracy").get<double>(), 0.8);
    EXPECT_LT(result.at("cv_accuracy").get<double>(), 0.8);
  }
  const Json compared = json(
      "compare svm noise.csv --out compared --generations 1 --vary elitism=0,1 --replications 2 --device " +
      tested_device());
  for (const Json& variant : compared.at("variants")) EXPECT_LT(variant.at("mean").get<double>(), 0.8);
}

TEST_F(SvmCommands, ATestTableIsNotTestedOnCopiesOfTrainingRows) {
  const std::string copies = rings(40, 1);
  folder.write("leaky.csv", rings(90, 2) + copies.substr(copies.find('\n') + 1));
  const Ended ended = succeed("svm rings.csv --out run --generations 1 --test leaky.csv --json");
  EXPECT_TRUE(ended.errors.find("not tested on: 40") != std::string::npos) << ended.errors;
  EXPECT_EQ(Json::parse(ended.output).at("test_rows"), 90);
  expect_refusal("svm rings.csv --out same --test rings.csv", "all its rows are copies");
}

TEST_F(SvmCommands, ALargeTableIsSearchedOnASampleAndTrainedOnWhole) {
  const Ended ended =
      succeed("svm rings.csv --out run --generations 1 --search-rows 100 --c-range 1e-3..1e-3 --json");
  EXPECT_TRUE(ended.errors.find("sample of 99 rows") != std::string::npos) << ended.errors;
  EXPECT_EQ(Json::parse(ended.output).at("support_vectors"), 150);
}

TEST_F(SvmCommands, AModelKeepsItsUnitsAndDecimalMark) {
  std::string table = "length;kind\n";
  for (int row = 0; row < 40; ++row) table += fmt::format("{},5 mm;{}\n", row, row < 20 ? "short" : "long");
  folder.write("lengths.csv", table);
  succeed("svm lengths.csv --out run --generations 1");
  folder.write("new.csv", "length\tnote\n9,250 mm\tx\n31,250\ty\n");
  EXPECT_EQ(predicted("run", "new.csv"), (std::vector<std::string>{"short", "long"}));
  folder.write("new.csv", "length\tnote\n3,9 cm\tx\n");
  expect_refusal("predict run new.csv", "which had mm");
}

TEST_F(SvmCommands, CategoriesAndClassesThatAreSpeltAlikeAreNamed) {
  folder.write("typed.csv", rings(150, 1) + "150,0,0,Red,500,1,Inner\n");
  folder.write("one.csv", "C,gamma\n1,1\n");
  const Ended ended = succeed("svm typed.csv --settings one.csv");
  for (const char* phrase : {"'Red' and 'red'", "'Inner' and 'inner'"})
    EXPECT_TRUE(ended.errors.find(phrase) != std::string::npos) << ended.errors;
}

TEST_F(SvmCommands, FeatureGenesDropColumnsThatOnlyBlur) {
  folder.write("blurred.csv", rings(150, 3, 0.95));
  const Json result = json("svm blurred.csv --out run --feature-genes true --generations 10 --holdout 0");
  EXPECT_EQ(result.at("switched_off"), "noise, colour");
  EXPECT_TRUE(result.at("test_accuracy").is_null());
  folder.write("new.csv", "x,y\n0,500\n");
  EXPECT_EQ(predicted("run", "new.csv"), std::vector<std::string>{"inner"});
}

TEST_F(SvmCommands, RareClassesAreNamedAndCanBeWeighted) {
  RandomStream random(1, "rare");
  std::string table = "level,state\n0.5,\n";
  for (int row = 0; row < 400; ++row)
    table += fmt::format("{:.4f},{}\n",
                         row < 8 ? 0.9 + 0.1 * random_unit(random.bits()) : random_unit(random.bits()),
                         row < 8 ? "ill" : "well");
  folder.write("rare.csv", table);
  folder.write("one.csv", "C,gamma\n1,1\n");
  const Ended plain = succeed("svm rare.csv --settings one.csv --json");
  for (const char* phrase : {"unsure: ill (8)", "no label: 1", "balanced-accuracy"})
    EXPECT_TRUE(plain.errors.find(phrase) != std::string::npos) << plain.errors;
  EXPECT_EQ(Json::parse(plain.output).at("results").at(0).at("cv_balanced_accuracy"), 0.5);
  EXPECT_EQ(
      json("svm rare.csv --settings one.csv --class-weights balanced").at("results"),
      json("svm rare.csv --settings one.csv --class-weights ill=25,well=0.5102040816326531").at("results"));
  const Json result =
      json("svm rare.csv --out run --generations 2 --fitness balanced-accuracy --class-weights balanced");
  EXPECT_GT(result.at("cv_balanced_accuracy").get<double>(), 0.9);
  EXPECT_GT(result.at("test_balanced_accuracy").get<double>(), 0.7);
}

TEST_F(SvmCommands, KilledAndResumedEqualsUninterrupted) {
  // Long enough for several commits.
  folder.write("rings.csv", rings(450, 1, 1.2));
  const std::string options =
      " --lanes 1 --c-range 0.1..10 --population 8 --generations 10 --mutation self-adaptive --kernel mixed "
      "--outer-folds 2";
  const Json whole = json("svm rings.csv --out whole" + options);
  const auto evaluated = [&](std::size_t count) {
    return [=, this] {
      return fs::exists(folder / "run/run.db") && RunStore(folder / "run").history().size() >= count;
    };
  };
  EXPECT_EQ(start("svm rings.csv --out run" + options).signal_when(SIGKILL, evaluated(3)).status, -SIGKILL);
  start("resume run").signal_when(SIGINT, evaluated(60));
  start("resume run").signal_when(SIGKILL, [&] {
    RunStore store(folder / "run");
    return stored_outer_fold(store, 0).has_value();
  });
  const Json resumed = json("resume run");
  expect_same_run("whole", "run");
  for (const char* key : {"best", "cv_accuracy", "test_accuracy", "evaluations"})
    EXPECT_EQ(resumed.at(key), whole.at(key));
  EXPECT_EQ(json("resume run"), resumed);
}

TEST_F(SvmCommands, AFinishedSearchCanBeExtended) {
  succeed("svm rings.csv --out run --population 6 --mutation dynamic --generations 3");
  EXPECT_EQ(json("resume run --generations 5").at("generations"), 5);
  succeed(
      "svm rings.csv --out long --population 6 --mutation dynamic --generations 5 --dynamic-generations 3");
  expect_same_run("run", "long");
}

TEST_F(SvmCommands, BadInputIsRefusedBeforeAnythingIsWritten) {
  folder.write("dirty.csv", rings(150, 1) + "150,n.d.,1,red,1,1,inner\n");
  folder.write("bad.csv", "C,gamma\n1,1\n-1,1\n");
  expect_refusal("svm dirty.csv --out run", "line 152, column 'x'");
  expect_refusal("svm rings.csv --out run --label x", "cannot be the label");
  expect_refusal("svm rings.csv --out run --test bad.csv", "needs the label");
  expect_refusal("svm rings.csv --out run --class-weights outer=2", "no class 'outer'");
  expect_refusal("svm rings.csv --settings bad.csv", "line 3, column 'C'");
  expect_refusal("svm rings.csv --settings test.csv", "no column 'C'");
  expect_refusal("svm rings.csv", "--out");
  EXPECT_FALSE(fs::exists(folder / "run"));
  succeed("svm rings.csv --out run --generations 1");
  expect_refusal("svm rings.csv --out run", "already holds a run");
  folder.write("rings.csv", rings(150, 5));
  expect_refusal("resume run", "has changed");
}

TEST_F(SvmCommands, AHardSettingStopsAtTheCapOrOnInterrupt) {
  folder.write("blurred.csv", rings(300, 1, 4));
  folder.write("hard.csv", "C,gamma,p,degree,r\n1e9,,0,2,1\n1,1\t,,,\n");
  const Json results = json("svm blurred.csv --settings hard.csv --iteration-cap 2000").at("results");
  EXPECT_EQ(results.at(0).at("status"), "not-converged");
  EXPECT_GT(results.at(0).at("cv_accuracy").get<double>(), 0);
  EXPECT_EQ(results.at(1).at("status"), "ok");
  Process endless =
      start("svm blurred.csv --out run --kernel polynomial --c-range 1e9..1e9 --iteration-cap 1e12");
  EXPECT_EQ(endless.signal_when(SIGINT, [&] { return fs::exists(folder / "run/run.db"); }).status, 130);
}

TEST_F(SvmCommands, ListedSettingsScoreAsInLibsvmOnTheSameFolds) {
  folder.write("blurred.csv", rings(150, 1, 1.5));
  folder.write("list.csv", "gamma;C;p;degree;r\n0,5;10;;;\n;0,1;0;2;1\n0,3;2;0,9;;\n0,5;10;;;\n");
  const Json results = json("svm blurred.csv --settings list.csv --folds 5 --seed 4").at("results");
  EXPECT_EQ(results.at(3), results.at(0));

  const LabelledTable data = read_training_table(folder / "blurred.csv", {});
  const svm::TrainingSet set =
      training_set(data, data.rows, fit_encoding(data.table, data.label, data.rows, {}), {});
  const std::vector<int> folds = stratified_folds(set.labels, 5, 4);
  const std::vector<svm::Setting> settings{
      {10, {.gamma = 0.5}}, {0.1, {.mix = 0, .degree = 2, .offset = 1}}, {2, {0.3, 0.9, 3, 0}}};
  const std::vector<svm::Validation> expected = svm_bench::libsvm_cross_validate(set, settings, folds, 1);
  for (std::size_t index = 0; index < settings.size(); ++index) {
    EXPECT_NEAR(results.at(index).at("cv_accuracy").get<double>(),
                accuracy_of(confusion_of(set.labels, expected[index].predictions)), 0.007);
  }
}

TEST_F(SvmCommands, ADamagedModelIsRefused) {
  succeed("svm rings.csv --out run --generations 1 --population 2");
  const fs::path path = folder / "run/model.safetensors";
  const TensorFile whole = read_tensor_file(path);
  for (const auto& [key, text] :
       Metadata{{"rho", "[1]"}, {"classes", "[]"}, {"encoding", "{"}, {"support_counts", "[1,1,1]"}}) {
    TensorFile damaged = whole;
    damaged.metadata[key] = text;
    write_tensor_file(path, damaged);
    EXPECT_EQ(start("predict run test.csv").wait().status, 2) << key;
  }
}

}  // namespace
}  // namespace brood
