#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "engine/data/data_set.h"
#include "engine/data/split.h"
#include "engine/hash.h"
#include "tests/support/image_folders.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

namespace fs = std::filesystem;
using Counts = std::vector<int>;
using Names = std::vector<std::string>;
using Hashes = std::set<std::uint64_t>;

Hashes hashes_of(const ImageSet& images) {
  Hashes hashes;
  for (int image = 0; image < images.count(); ++image)
    hashes.insert(
        hash_bytes(std::as_bytes(std::span<const std::uint8_t>(subset(images, {&image, 1}).pixels))));
  return hashes;
}

bool share_an_image(const ImageSet& a, const ImageSet& b) {
  const Hashes in_b = hashes_of(b);
  return std::ranges::any_of(hashes_of(a), [&](std::uint64_t hash) { return in_b.contains(hash); });
}

Split split_of(const DataSet& data, const SplitOptions& options = {}) {
  return split_stratified(data.training->labels, data.classes(), options, data.originals,
                          data.given_validation);
}

Counts counts_of(const DataSet& data, int ClassCount::*part) {
  Counts counts;
  for (const ClassCount& count : data.audit.classes) counts.push_back(count.*part);
  return counts;
}

testing::AssertionResult says(const DataSet& data, std::string_view phrase) {
  std::string all;
  for (const std::string& line : findings_of(data.audit)) all += line + "\n";
  return testing::AssertionResult(all.find(phrase) != std::string::npos) << all;
}

class ClassFolders : public testing::Test {
 protected:
  /// NAME/0.bmp and so on, all different.
  void add(const std::string& name, int count) {
    fs::create_directories(folder / name);
    for (int image = 0; image < count; ++image)
      folder.write(name + "/" + std::to_string(image) + ".bmp", bmp_image(next_seed++));
  }

  void copy(const std::string& from, const std::string& to) const {
    fs::copy_file(folder / from, folder / to);
  }

  DataSet load(double test_share = 0) const {
    return load_data_set(folder.path(), {.test_share = test_share});
  }

  testing::AssertionResult refused(std::initializer_list<std::string_view> phrases) const {
    return refuses([this] { load(); }, phrases);
  }

  TemporaryFolder folder;
  int next_seed = 0;
};

TEST_F(ClassFolders, AreFoundAtAnyDepthAndUnderAnyWrapping) {
  add("pets/dog", 2);
  add("pets/cat/2023", 1);
  add("pets/cat/2024", 2);
  const DataSet data = load_data_set(folder / "pets/");
  EXPECT_EQ(data.class_names, (Names{"cat", "dog"}));
  EXPECT_EQ(data.training->labels, (Counts{0, 0, 0, 1, 1}));
  EXPECT_EQ(data.training->shape, (ImageShape{3, 8, 8}));
  EXPECT_EQ(fingerprint(*load().training), fingerprint(*data.training));
}

TEST_F(ClassFolders, PartsAreFoundUnderTheirUsualNamesAndTheGivenValidationIsUsed) {
  for (const char* name : {"Train/a", "Train/b", "TEST/b"}) add(name, 4);
  add("val/a", 1);
  add("val/b", 2);
  std::string current = "val";
  for (const char* name : {"Valid", "VALIDATION", "val"}) {
    fs::rename(folder / current, folder / name);
    current = name;
    const DataSet data = load(0.5);
    EXPECT_EQ(data.test->labels, (Counts{1, 1, 1, 1}));
    EXPECT_EQ(counts_of(data, &ClassCount::validation), (Counts{1, 2}));
    EXPECT_EQ(split_of(data).validation, (Counts{8, 9, 10}));
    EXPECT_EQ(split_of(data).training.size(), 8U);
    EXPECT_EQ(split_of(data, {.validation_limit = 2}).validation.size(), 2U);
    EXPECT_EQ(split_of(data, {.validation_limit = 2}).training.size(), 8U);
    EXPECT_EQ(split_of(data, {.validation_share = 0}).training.size(), 11U);
  }
  add("valid/a", 1);
  EXPECT_TRUE(refused({"val and valid"}));
}

TEST_F(ClassFolders, AClassMayBeCalledTrainOrValid) {
  for (const char* name : {"bus", "train", "valid"}) add(name, 2);
  EXPECT_EQ(load().class_names, (Names{"bus", "train", "valid"}));
  add("test/train", 1);
  EXPECT_EQ(load().class_names, (Names{"bus", "train", "valid"}));
  EXPECT_EQ(load().test->labels, Counts{1});
}

TEST_F(ClassFolders, PartsAreFoundByAWordOfTheirName) {
  for (const char* name : {"training_set/a", "training_set/b", "Val images/a", "my-test/b"}) add(name, 3);
  const DataSet data = load();
  EXPECT_EQ(data.class_names, (Names{"a", "b"}));
  EXPECT_EQ(counts_of(data, &ClassCount::validation), (Counts{3, 0}));
  EXPECT_EQ(counts_of(data, &ClassCount::test), (Counts{0, 3}));
  EXPECT_EQ(data.training->pixels.capacity(), data.training->pixels.size());
  add("test/a", 1);
  EXPECT_EQ(load().test->labels, Counts{0});
  EXPECT_TRUE(says(load(), "skipped my-test/b/0.bmp"));
}

TEST_F(ClassFolders, AFolderThatWrapsAPartsClassesIsLookedThrough) {
  for (const char* name : {"seg_train/seg_train/a", "seg_train/seg_train/b", "seg_test/seg_test/b",
                           "seg_pred/seg_pred", "val/a/2023", "val/a/2024"})
    add(name, 2);
  const DataSet data = load();
  EXPECT_EQ(data.class_names, (Names{"a", "b"}));
  EXPECT_EQ(counts_of(data, &ClassCount::validation), (Counts{4, 0}));
  EXPECT_EQ(counts_of(data, &ClassCount::test), (Counts{0, 2}));
  EXPECT_EQ(data.audit.skipped.size(), 2U);
}

TEST_F(ClassFolders, ClassesThatMentionAPartStayClasses) {
  for (const char* name : {"test_tube", "train_station"}) add(name, 2);
  EXPECT_EQ(load().class_names, (Names{"test_tube", "train_station"}));
  EXPECT_FALSE(says(load(), "named like parts"));
  fs::remove_all(folder / "test_tube");
  for (const char* name : {"train_station/2023", "train_station/2024", "airport"}) add(name, 2);
  EXPECT_EQ(load().class_names, (Names{"airport", "train_station"}));
  add("test", 3);
  EXPECT_EQ(load().class_names, (Names{"airport", "test", "train_station"}));
  EXPECT_TRUE(says(load(), "named like parts of the data: test (3)"));
}

TEST_F(ClassFolders, PartsThatHoldNoClassFoldersAreNotTakenForClasses) {
  for (const Names& names : {Names{"training_set", "test_set"},
                             {"train", "test1"},
                             {"TrainImages", "TestData"},
                             {"trainset", "valset"},
                             {"seg_train", "seg_test", "seg_pred"},
                             {"train", "test", "sample"},
                             {"train_cats", "test_cats", "train_dogs", "test_dogs"}}) {
    for (const std::string& name : names) add(name, 2);
    EXPECT_TRUE(refused({"seem to be parts", "/CLASS/IMAGE"})) << names.front();
    for (const std::string& name : names) fs::remove_all(folder / name);
  }
}

TEST_F(ClassFolders, APartsNameMayBeJoinedToAYearOrAnotherWord) {
  for (const char* name : {"train2017/a", "train2017/b", "valset/a", "TestImages/b"}) add(name, 3);
  const DataSet data = load();
  EXPECT_EQ(counts_of(data, &ClassCount::validation), (Counts{3, 0}));
  EXPECT_EQ(counts_of(data, &ClassCount::test), (Counts{0, 3}));
}

TEST_F(ClassFolders, OneColouredImageAmongManyGreyOnesKeepsItsColour) {
  for (int image = 100; image < 200; ++image)
    write_nested(folder, (image < 150 ? "a/" : "b/") + std::to_string(image), bmp_image(image, 8, 8, true));
  const DataSet grey = load();
  EXPECT_EQ(grey.training->shape.channels, 1);
  const fs::path last = folder.write("b/last", bmp_image(0));
  const DataSet coloured = load();
  EXPECT_EQ(subset(*coloured.training, Counts{100}).pixels, decode_image_files({&last, 1}, {3, 8, 8}).pixels);
  EXPECT_EQ(coloured.training->pixels[3 * 99 + 2], grey.training->pixels[99]);
}

TEST_F(ClassFolders, FoldersNestedPastTheLimitAreRefused) {
  add("a", 2);
  std::string deep = "b";
  for (int level = 0; level < 64; ++level) deep += "/x";
  add(deep, 2);
  EXPECT_EQ(load().training->count(), 4);
  add(deep + "/x", 1);
  EXPECT_TRUE(refused({"more than 64 deep"}));
}

TEST_F(ClassFolders, AClassNameThatIsNotUtf8IsRefused) {
  add("a", 2);
  add("\xA2\xAE", 2);
  EXPECT_TRUE(refused({"not UTF-8", "rename"}));
}

TEST_F(ClassFolders, ImagesWithNoClassAreReportedOrRefused) {
  add("train", 2);
  add("test", 2);
  EXPECT_TRUE(refused({"train/CLASS/IMAGE"}));
  add("train/a", 3);
  add("train/b", 3);
  add("extra", 1);
  const DataSet data = load();
  EXPECT_EQ(data.training->count(), 6);
  EXPECT_EQ(data.audit.skipped.size(), 5U);
  EXPECT_TRUE(says(data, "test/1.bmp: it is in no class's folder"));
  add("val/c", 1);
  EXPECT_TRUE(refused({"val/c", "no training images"}));
}

TEST_F(ClassFolders, OneClassOrNoUsableImageIsRefused) {
  write_nested(folder, "a/1.jpg", "");
  EXPECT_TRUE(refused({"a/1.jpg", "it is empty"}));
  add("a", 3);
  EXPECT_TRUE(refused({"'a'", "two classes"}));
}

TEST_F(ClassFolders, TheTestImagesDecideNeitherTheSizeNorTheColours) {
  for (const char* name : {"train/a/1.bmp", "train/b/1.bmp"})
    write_nested(folder, name, bmp_image(next_seed++, 6, 9, true));
  const std::string alone = fingerprint(*load().training);
  for (const char* name : {"test/a/1.bmp", "test/a/2.bmp", "test/b/1.bmp"})
    write_nested(folder, name, bmp_image(next_seed++, 30, 20));
  EXPECT_EQ(fingerprint(*load().training), alone);
  EXPECT_EQ(load().test->shape, (ImageShape{1, 6, 9}));
}

TEST_F(ClassFolders, LargeImagesKeepTheirProportionsUnlessASizeIsGiven) {
  write_nested(folder, "a/1.bmp", bmp_image(1, 150, 200));
  write_nested(folder, "a/2.bmp", bmp_image(2, 400, 10));
  write_nested(folder, "b/1.bmp", bmp_image(3, 149, 201));
  const DataSet data = load();
  EXPECT_EQ(data.training->shape, (ImageShape{3, 48, 64}));
  EXPECT_EQ(load_data_set(folder.path(), {ImageSize{48, 64}}).training->pixels, data.training->pixels);
  EXPECT_EQ(load_data_set(folder.path(), {ImageSize{7, 300}}).training->shape, (ImageShape{3, 7, 300}));
}

TEST_F(ClassFolders, LitterChangesNothing) {
  add("a", 10);
  add("b", 10);
  const DataSet clean = load(0.2);
  for (const std::string place : {"", "a/"}) {
    for (const char* name : {"._1.bmp", "__MACOSX/a/1.bmp", ".ipynb_checkpoints/1.bmp"})
      write_nested(folder, place + name, bmp_image(99));
    for (const char* name : {".DS_Store", "Thumbs.db", "README", "labels.csv"})
      folder.write(place + name, "words");
  }
  const DataSet littered = load(0.2);
  EXPECT_EQ(fingerprint(*littered.training), fingerprint(*clean.training));
  EXPECT_EQ(fingerprint(*littered.test), fingerprint(*clean.test));
  EXPECT_EQ(to_json(littered.audit), to_json(clean.audit));
}

TEST_F(ClassFolders, BrokenFilesAreNamedAndSkipped) {
  add("a", 3);
  add("b", 3);
  const DataSet whole = load();
  folder.write("a/0 cut.bmp", bmp_image(0).substr(0, 100));
  folder.write("a/1\x1b\xff.png", "");
  fs::create_symlink("nowhere", folder / "b/link.jpg");
  const DataSet data = load();
  EXPECT_EQ(fingerprint(*data.training), fingerprint(*whole.training));
  EXPECT_TRUE(says(data, "skipped a/0 cut.bmp: it is cut short"));
  EXPECT_TRUE(says(data, "skipped a/1\x1b\xff.png: it is empty"));
  EXPECT_TRUE(says(data, "skipped b/link.jpg: it cannot be read"));
  EXPECT_NE(to_json(data.audit).find(R"("skipped":{"count":3)"), std::string::npos);
}

TEST_F(ClassFolders, UnevenClassesAreSplitAlikeInAnyOrderAndTheSmallOnesNamed) {
  const Counts sizes{500, 500, 2, 1, 0};
  const TemporaryFolder backwards;
  for (int label = 0; label < 5; ++label) add(std::string(1, 'a' + label), sizes[label]);
  for (int label = 4; label >= 0; --label) {
    for (int image = sizes[label] - 1; image >= 0; --image) {
      write_nested(backwards, std::string(1, 'a' + label) + "/" + std::to_string(image) + ".bmp",
                   bmp_image(--next_seed));
    }
  }
  const DataSet data = load(0.2);
  const DataSet other = load_data_set(backwards.path(), {.test_share = 0.2});
  EXPECT_EQ(fingerprint(*other.test), fingerprint(*data.test));
  EXPECT_EQ(fingerprint(*other.training), fingerprint(*data.training));
  EXPECT_EQ(counts_of(data, &ClassCount::test), (Counts{101, 100, 0, 0}));
  EXPECT_EQ(counts_of(data, &ClassCount::training), (Counts{399, 400, 2, 1}));
  EXPECT_EQ(split_of(data).unvalidated_classes, Counts{3});
  EXPECT_TRUE(says(data, "fewer than 10 training images: c (2), d (1)"));
  EXPECT_TRUE(says(data, "not classes: e"));
}

TEST_F(ClassFolders, TheHeldOutNamesDecodeToTheTestSet) {
  add("a", 12);
  add("b", 8);
  const DataSet data = load(0.25);
  std::vector<fs::path> files;
  for (const std::string& name : data.audit.held_out) files.push_back(folder / name);
  EXPECT_EQ(data.test->labels, (Counts{0, 0, 0, 1, 1}));
  EXPECT_EQ(decode_image_files(files, data.test->shape).pixels, data.test->pixels);
  EXPECT_EQ(hashes_of(*data.training).size(), 15U);
  EXPECT_FALSE(share_an_image(*data.training, *data.test));
}

TEST_F(ClassFolders, TinySetsKeepEnoughToSearchOn) {
  add("a", 2);
  add("b", 2);
  EXPECT_EQ(load(0.9).test, nullptr);
  EXPECT_TRUE(says(load(0.9), "no test accuracy"));
  add("a", 3);
  EXPECT_EQ(load(0.9).test->count(), 1);
  EXPECT_EQ(split_of(load(0.9)).validation.size(), 2U);
}

TEST_F(ClassFolders, CopiesStayInOneSplitAndConflictsAreOnlyTrainedOn) {
  for (const std::string name : {"a", "b"}) {
    add(name, 20);
    for (int image = 0; image < 20; ++image)
      copy(name + "/" + std::to_string(image) + ".bmp", name + "/copy " + std::to_string(image) + ".bmp");
  }
  copy("a/7.bmp", "b/wrong.bmp");
  const DataSet data = load(0.3);
  EXPECT_EQ(data.audit.duplicates.groups, 40);
  EXPECT_EQ(data.audit.conflicts.examples,
            std::vector<Names>{(Names{"a/7.bmp", "a/copy 7.bmp", "b/wrong.bmp"})});
  EXPECT_TRUE(says(data, "conflicting labels: 1 image, such as a/7.bmp = b/wrong.bmp"));
  EXPECT_EQ(data.test->count(), 24);
  EXPECT_FALSE(share_an_image(*data.training, *data.test));
  const fs::path wrong = folder / "b/wrong.bmp";
  const ImageSet conflict{data.test->shape, decode_image_files({&wrong, 1}, data.test->shape).pixels, {0}};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Split split = split_of(data, {.validation_share = 0.3, .seed = seed});
    const ImageSet training = subset(*data.training, split.training);
    EXPECT_EQ(split.validation.size(), 16U);
    EXPECT_EQ(training.count(), 81 - 24 - 16);
    EXPECT_FALSE(share_an_image(training, subset(*data.training, split.validation)));
    EXPECT_TRUE(share_an_image(training, conflict));
  }
}

TEST_F(ClassFolders, LeaksAreReportedAndNeverScoredDuringTheSearch) {
  for (const char* name : {"train/a", "train/b", "val/a", "val/b"}) add(name, 4);
  copy("train/a/0.bmp", "val/a/leak.bmp");
  const DataSet held = load(0.9);
  EXPECT_EQ(held.audit.validation_leaks.examples,
            std::vector<Names>{(Names{"train/a/0.bmp", "val/a/leak.bmp"})});
  EXPECT_FALSE(share_an_image(*held.training, *held.test));
  const Split split = split_of(held);
  EXPECT_EQ(split.validation.size(), 8U);
  EXPECT_FALSE(
      share_an_image(subset(*held.training, split.training), subset(*held.training, split.validation)));

  add("test/b", 1);
  const DataSet before = load();
  copy("train/b/2.bmp", "test/b/leak.bmp");
  const DataSet after = load();
  EXPECT_TRUE(says(after, "test set and outside it: 1 image, such as train/b/2.bmp = test/b/leak.bmp"));
  EXPECT_EQ(fingerprint(*after.training), fingerprint(*before.training));
  EXPECT_EQ(after.originals, before.originals);
}

TEST_F(ClassFolders, AValidationFolderThatOnlyCopiesTrainingIsReplacedByADrawnSplit) {
  add("train/a", 10);
  add("train/b", 10);
  fs::create_directory_symlink("train", folder / "val");
  const DataSet data = load();
  const Split split = split_of(data);
  EXPECT_EQ(split.training.size(), 18U);
  EXPECT_FALSE(
      share_an_image(subset(*data.training, split.training), subset(*data.training, split.validation)));
}

TEST_F(ClassFolders, ALinkThatLoopsIsRefused) {
  add("a", 2);
  add("b", 2);
  for (const auto& [link, target] :
       {std::pair("a/up", ".."), {"a/self", "self"}, {"here", "."}, {"b/x.jpg", "x.jpg"}}) {
    fs::create_symlink(target, folder / link);
    EXPECT_TRUE(refused({link, "loops"}));
    EXPECT_TRUE(refuses([&] { list_image_files({&folder.path(), 1}); }, {link, "loops"}));
    fs::remove(folder / link);
  }
}

TEST_F(ClassFolders, ProgressReachesTheEndOnce) {
  for (const char* name : {"train/a", "train/b", "test/a"}) add(name, 3);
  std::atomic<int> calls = 0;
  std::atomic<int> ends = 0;
  load_data_set(folder.path(), {}, [&](double done) { ++(done < 1 ? calls : ends); });
  EXPECT_EQ(calls, 8);
  EXPECT_EQ(ends, 1);
}

TEST(HostMemory, ImagesThatDoNotFitAreRefusedBeforeAnyIsRead) {
  const std::vector<fs::path> files(200'000, "absent.png");
  EXPECT_TRUE(refuses([&] { decode_image_files(files, {3, 4096, 4096}); }, {"9600019 MiB", "--image-size"}));
}

}  // namespace
}  // namespace brood
