// The commands on class folders, as a user runs them.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "engine/files.h"
#include "engine/model_file.h"
#include "ga/store/run_store.h"
#include "tests/apps/process.h"
#include "tests/support/image_folders.h"
#include "tests/support/tiny_runs.h"

namespace brood {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

class ImageCommands : public testing::Test {
 protected:
  /// Images of mixed sizes, whose class is their brightness.
  void add(const std::string& name, int count, int brightness) {
    for (int image = 0; image < count; ++image, ++seed) {
      write_nested(folder, "photos/" + name + "/" + std::to_string(image) + ".bmp",
                   bmp_image(seed, 9 + seed % 4, 11 + seed % 3, false, brightness));
    }
  }

  Ended run(Words words) const {
    words.emplace_back("--json");
    if (words.front() != "audit") words.insert(words.end(), {"--device", tested_device()});
    return Process(folder.path(), words).wait();
  }

  Ended search(const std::string& out, const Words& more = {}) const {
    Words words{"search", "photos", "--out", out};
    SettingValues settings = tiny_search_settings();
    settings.erase("test-share");
    for (const auto& [name, value] : settings) words.insert(words.end(), {"--" + name, value});
    words.insert(words.end(), more.begin(), more.end());
    return run(words);
  }

  TemporaryFolder folder;
  int seed = 0;
};

TEST_F(ImageCommands, ASearchAuditsHoldsOutATestSetAndResumesAtItsOwnSize) {
  add("dark", 60, 0);
  add("light", 60, 127);
  folder.write("photos/dark/broken.jpg", "");
  const Ended searched = search("run", {"--image-size", "7x9"});
  ASSERT_EQ(searched.status, 0) << searched.errors;
  EXPECT_LT(searched.errors.find("skipped dark/broken.jpg: it is empty"), searched.errors.find("generation"));
  EXPECT_GT(Json::parse(searched.output)["test_accuracy"].get<double>(), 0.9);
  EXPECT_EQ(read_model(folder / "run/model.safetensors").image, (ImageShape{3, 7, 9}));
  const Json audit = Json::parse(RunStore(folder / "run").fact("audit"));
  EXPECT_EQ(audit["skipped"]["count"], 1);
  EXPECT_EQ(audit["held_out"].size(), 18U);

  folder.write("photos/.DS_Store", "litter");
  EXPECT_EQ(run({"resume", "run"}).status, 0);
  add("light", 1, 127);
  const Ended changed = run({"resume", "run"});
  EXPECT_EQ(changed.status, 2);
  EXPECT_NE(changed.errors.find("has changed"), std::string::npos) << changed.errors;
}

TEST_F(ImageCommands, TheValidationFolderScoresAndTheTestFolderDecidesNothing) {
  for (const std::string part : {"train", "val", "test"}) {
    add(part + "/dark", part == "train" ? 20 : 4, 0);
    add(part + "/light", part == "train" ? 20 : 3, 127);
  }
  ASSERT_EQ(search("one").status, 0);
  EXPECT_EQ(RunStore(folder / "one").split().validation, (std::vector{40, 41, 42, 43, 44, 45, 46}));
  EXPECT_EQ(RunStore(folder / "one").settings().at("image-size"), "10x12");
  add("test/dark", 9, 127);
  ASSERT_EQ(search("other").status, 0);
  EXPECT_TRUE(read_file(folder / "one/model.safetensors") == read_file(folder / "other/model.safetensors"));
}

TEST_F(ImageCommands, FiveImagesAreEnoughToFinish) {
  add("dark", 3, 0);
  add("light", 2, 127);
  const Ended searched = search("run");
  ASSERT_EQ(searched.status, 0) << searched.errors;
  EXPECT_NE(searched.errors.find("holds out 1 image; that gives only a rough accuracy"), std::string::npos);
}

TEST_F(ImageCommands, ClassesTooSmallToValidateAreNamedInOneLine) {
  add("dark", 4, 0);
  for (char name = 'k'; name <= 'z'; ++name) add({name}, 1, 127);
  EXPECT_NE(search("run").errors.find("fitness ignores: k, l, m, n, o, p, q, r, s, t and 6 more\n"),
            std::string::npos);
}

TEST_F(ImageCommands, NamesThatAreNumbersGetNoApostropheInCsv) {
  for (const char* name : {"-1", "+1"}) add(name, 4, 0);
  ASSERT_EQ(search("run").status, 0);
  folder.write("+1+1", bmp_image(0));
  const std::string csv = Process(folder.path(), {"predict", "run", "+1+1", "photos"}).wait().output;
  EXPECT_NE(csv.find("\n'+1+1,"), std::string::npos) << csv;
  EXPECT_EQ(csv.find(",'"), std::string::npos) << csv;
}

TEST_F(ImageCommands, ControlCharactersInNamesDoNotReachTheTerminal) {
  const std::string name = "a\x1b[1m\u009b\x7f\u00df";
  const std::string shown = "a?[1m??\u00df";
  add(name, 4, 0);
  EXPECT_NE(run({"audit", "photos"}).errors.find("'" + shown + "'"), std::string::npos);
  add("light", 4, 127);
  EXPECT_NE(Process(folder.path(), {"audit", "photos"}).wait().output.find(shown), std::string::npos);
  EXPECT_NE(search("run").errors.find(shown), std::string::npos);
  EXPECT_EQ(Json::parse(run({"audit", "photos"}).output)["classes"][0]["class"], name);
}

TEST_F(ImageCommands, AuditListsEveryProblem) {
  add("dark", 10, 0);
  add("light", 10, 127);
  std::filesystem::copy_file(folder / "photos/dark/0.bmp", folder / "photos/light/twin.bmp");
  for (int file = 0; file < 120; ++file) folder.write("photos/dark/" + std::to_string(file) + ".png", "");
  const Json audit = Json::parse(run({"audit", "photos", "--image-size", "5", "--test-share", "0"}).output);
  EXPECT_EQ(audit["image"], "3x5x5");
  EXPECT_EQ(audit["classes"][1],
            (Json{{"class", "light"}, {"training", 11}, {"validation", 0}, {"test", 0}}));
  EXPECT_EQ(audit["problems"].size(), 122U);
  EXPECT_EQ(audit["problems"][120]["files"], "dark/0.bmp = light/twin.bmp");
  for (const char* size : {"0", "3x32x32", "5000", "big"}) {
    const Ended refused = run({"audit", "photos", "--image-size", size});
    EXPECT_EQ(refused.status, 2) << size;
    EXPECT_NE(refused.errors.find("image-size"), std::string::npos) << refused.errors;
  }
}

}  // namespace
}  // namespace brood
