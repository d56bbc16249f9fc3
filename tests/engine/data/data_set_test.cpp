#include "engine/data/data_set.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <set>

#include "engine/cpu/machine.h"
#include "engine/data/mirroring.h"
#include "engine/files.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

using namespace std::string_literals;
using Labels = std::vector<std::int32_t>;
using Names = std::vector<std::string>;
using Pixels = std::vector<std::uint8_t>;

class DataFiles : public testing::Test {
 protected:
  DataSet load() const { return load_data_set(folder.path()); }

  testing::AssertionResult refused(std::initializer_list<std::string_view> phrases) const {
    return refuses([this] { load(); }, phrases);
  }

  TemporaryFolder folder;
};

class Cifar : public DataFiles {
 protected:
  /// Red counts the columns, green the rows, and blue is `blue`.
  static std::string record(const std::string& labels, char blue) {
    std::string bytes = labels;
    for (int pixel = 0; pixel < 1024; ++pixel) bytes += static_cast<char>(pixel % 32);
    for (int pixel = 0; pixel < 1024; ++pixel) bytes += static_cast<char>(pixel / 32);
    return bytes + std::string(1024, blue);
  }

  void write_cifar10() const {
    for (char batch = 1; batch <= 5; ++batch) {
      folder.write("data_batch_" + std::to_string(batch) + ".bin",
                   record({batch}, batch) + record("\x09", 100));
    }
    folder.write("test_batch.bin", record("\x07", 70));
    folder.write("batches.meta.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nfire engine\n\n");
  }
};

TEST_F(Cifar, InterleavesThePlanesAndJoinsTheBatchesInOrder) {
  write_cifar10();
  const DataSet data = load();
  EXPECT_EQ(data.format, "CIFAR-10");
  EXPECT_EQ(data.training->shape, (ImageShape{3, 32, 32}));
  EXPECT_EQ(data.training->labels, (Labels{1, 9, 2, 9, 3, 9, 4, 9, 5, 9}));
  EXPECT_EQ(data.test->labels, Labels{7});
  EXPECT_EQ(data.class_names.back(), "fire engine");
  const auto pixel = data.training->pixels.begin() + ((4 * 32 + 20) * 32 + 7) * 3;
  EXPECT_EQ(Pixels(pixel, pixel + 3), (Pixels{7, 20, 3}));
}

TEST_F(Cifar, HundredTakesTheFineLabelAndNeedsNoNamesOrTestSet) {
  folder.write("train.bin", record("\x01\x63", 5) + record("\x02\x21", 6));
  const DataSet data = load();
  EXPECT_EQ(data.training->labels, (Labels{99, 33}));
  EXPECT_EQ(data.training->pixels.back(), 6);
  EXPECT_EQ(data.classes(), 100);
  EXPECT_EQ(data.class_names[42], "42");
  EXPECT_EQ(data.test, nullptr);
}

TEST_F(Cifar, NamesSavedOnWindowsAreTheSame) {
  write_cifar10();
  const Names clean = load().class_names;
  folder.write("batches.meta.txt",
               "\xEF\xBB\xBF"s + "a\r\nb \r\n\r\nc\r\nd\r\ne\r\nf\r\ng\r\nh\r\ni\r\nfire engine");
  EXPECT_EQ(load().class_names, clean);
  folder.write("batches.meta.txt", "a\nb\n");
  EXPECT_TRUE(refused({"batches.meta.txt", "2 classes"}));
}

TEST_F(Cifar, RefusesDamagedBatches) {
  write_cifar10();
  folder.write("data_batch_3.bin", record("\x01", 0).substr(0, 3000));
  EXPECT_TRUE(refused({"data_batch_3.bin", "cut short"}));
  folder.write("data_batch_3.bin", "");
  EXPECT_TRUE(refused({"data_batch_3.bin", "0 bytes"}));
  folder.write("data_batch_3.bin", record("\x01", 0) + record("\x0a", 0));
  EXPECT_TRUE(refused({"data_batch_3.bin", "record 2", "label 10"}));
  std::filesystem::remove(folder / "data_batch_3.bin");
  EXPECT_TRUE(refused({"data_batch_3.bin", "missing"}));
}

TEST_F(Cifar, PicklesPointToTheBinaryVersion) {
  folder.write("train", "\x80\x02");
  folder.write("meta", "\x80\x02");
  EXPECT_TRUE(refused({"cifar-100-binary.tar.gz"}));
  std::filesystem::rename(folder / "train", folder / "data_batch_1");
  EXPECT_TRUE(refused({"cifar-10-binary.tar.gz"}));
  EXPECT_TRUE(
      refuses([&] { load_data_set(folder.write("cifar-10-python.tar.gz", "")); }, {"binary version"}));
}

class Idx : public DataFiles {
 protected:
  static std::string idx(std::initializer_list<std::uint32_t> sizes, const std::string& values) {
    std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
    for (const std::uint32_t size : sizes) {
      for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
    }
    return bytes + values;
  }

  std::string gzipped(const std::string& bytes) const {
    const std::filesystem::path path = folder / ".gz";
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return read_file(path);
  }

  void SetUp() override {
    folder.write("train-images-idx3-ubyte", images);
    folder.write("train-labels-idx1-ubyte", labels);
  }

  const std::string images = idx({3, 2, 3}, "abcdefghijklmnopqr");
  const std::string labels = idx({3}, "\x05\x01\x05");
};

TEST_F(Idx, NumbersTheClassesByTheLabelsInUse) {
  const DataSet data = load();
  EXPECT_EQ(data.training->shape, (ImageShape{1, 2, 3}));
  EXPECT_EQ(std::string(data.training->pixels.begin(), data.training->pixels.end()), "abcdefghijklmnopqr");
  EXPECT_EQ(data.training->labels, (Labels{1, 0, 1}));
  EXPECT_EQ(data.class_names, (Names{"1", "5"}));
  EXPECT_EQ(data.test, nullptr);
}

TEST_F(Idx, ReadsColourImages) {
  folder.write("train-images-idx3-ubyte", idx({3, 1, 2, 3}, "abcdefghijklmnopqr"));
  EXPECT_EQ(load().training->shape, (ImageShape{3, 1, 2}));
}

TEST_F(Idx, AGivenSizeStretchesTheImages) {
  folder.write("train-images-idx3-ubyte", idx({3, 1, 2}, "\x10\x50\x20\x20\x50\x10"));
  EXPECT_EQ(load_data_set(folder.path(), {ImageSize{1, 1}}).training->pixels, (Pixels{0x30, 0x20, 0x30}));
  const Pixels enlarged = load_data_set(folder.path(), {ImageSize{1, 4}}).training->pixels;
  EXPECT_EQ(Pixels(enlarged.begin(), enlarged.begin() + 4), (Pixels{0x10, 0x20, 0x40, 0x50}));
}

TEST_F(Idx, GzipMayComeInSeveralMembers) {
  const std::string plain = fingerprint(*load().training);
  folder.write("train-images-idx3-ubyte",
               gzipped(images.substr(0, 20)) + gzipped(images.substr(20)) + "\0\0"s);
  EXPECT_EQ(fingerprint(*load().training), plain);
}

TEST_F(Idx, GzipOtherSpellingsAndClutterChangeNothing) {
  const std::string plain = fingerprint(*load().training);
  std::filesystem::remove(folder / "train-images-idx3-ubyte");
  folder.write("train-images.idx3-ubyte.gz", gzipped(images));
  folder.write("train-labels-idx1-ubyte.gz", gzipped(labels));
  for (const char* clutter : {"._train-images-idx3-ubyte", ".DS_Store", "README"}) folder.write(clutter, "x");
  std::filesystem::create_symlink("loop", folder / "loop");
  EXPECT_EQ(fingerprint(*load().training), plain);
}

TEST_F(Idx, TheTestSetDecidesNothing) {
  const DataSet before = load();
  folder.write("t10k-images-idx3-ubyte", idx({1, 2, 3}, "uvwxyz"));
  EXPECT_TRUE(refused({"t10k-images", "labels file is missing"}));
  folder.write("t10k-labels-idx1-ubyte", idx({1}, "\x05"));
  const DataSet after = load();
  EXPECT_EQ(after.test->labels, Labels{1});
  EXPECT_EQ(after.class_names, before.class_names);
  EXPECT_EQ(fingerprint(*after.training), fingerprint(*before.training));

  folder.write("t10k-images-idx3-ubyte", idx({1, 3, 2}, "uvwxyz"));
  EXPECT_TRUE(refused({"1x2x3", "1x3x2"}));
  folder.write("t10k-labels-idx1-ubyte", idx({1}, "\x02"));
  EXPECT_TRUE(refused({"t10k-labels", "label 2"}));
}

TEST_F(Idx, AFileChoosesAmongSeveralSets) {
  folder.write("emnist-letters-train-images-idx3-ubyte", idx({2, 1, 1}, "ab"));
  const auto named = folder.write("emnist-letters-train-labels-idx1-ubyte", idx({2}, "\x01\x1a"));
  EXPECT_TRUE(refused({"2 IDX data sets"}));
  EXPECT_EQ(load_data_set(named).class_names, (Names{"1", "26"}));
}

TEST_F(Idx, RefusesAFileCutAnywhere) {
  for (const std::string& whole : {images, gzipped(images)}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      folder.write("train-images-idx3-ubyte", whole.substr(0, size));
      EXPECT_TRUE(refused({"train-images-idx3-ubyte", "cut short"})) << size << " of " << whole.size();
    }
  }
}

TEST_F(Idx, RefusesAWrongChecksum) {
  std::string damaged = gzipped(images);
  damaged[damaged.size() - 6] ^= 1;
  folder.write("train-images-idx3-ubyte", damaged);
  EXPECT_TRUE(refused({"train-images-idx3-ubyte", "damaged"}));
}

TEST_F(Idx, RefusesHeadersThatDoNotFit) {
  const auto with_images = [&](const std::string& bytes, std::string_view phrase) {
    folder.write("train-images-idx3-ubyte", bytes);
    return refused({"train-images-idx3-ubyte", phrase});
  };
  EXPECT_TRUE(with_images(idx({4'000'000'000, 28, 28}, ""), "limits"));
  EXPECT_TRUE(with_images(idx({3, 0xffffffff, 0xffffffff}, ""), "limits"));
  EXPECT_TRUE(with_images(idx({90'000'000, 4000, 4000}, ""), "GiB"));
  EXPECT_TRUE(with_images(idx({3, 0, 28}, ""), "zero"));
  EXPECT_TRUE(with_images(idx({3, 3, 32, 32}, ""), "channels"));
  EXPECT_TRUE(with_images(idx({3}, "abc"), "a height"));
  EXPECT_TRUE(with_images(idx({2, 1, 1}, "ab"), "3 labels"));
  EXPECT_TRUE(with_images(images + "s", "more than"));
  EXPECT_TRUE(with_images("\0\0\x0d\x03"s, "unsigned bytes"));
  EXPECT_TRUE(with_images("<!DOCTYPE html>", "does not start as an IDX file"));
}

TEST_F(Idx, RefusesImagesThatDoNotFitInMemoryBeforeReadingThem) {
  if (cpu::inspect_machine().available_bytes > 30'000'000'000) GTEST_SKIP() << "the largest IDX file fits";
  folder.write("train-images-idx3-ubyte", idx({2048, 4096, 4096}, ""));
  folder.write("train-labels-idx1-ubyte", idx({2048}, ""));
  EXPECT_TRUE(refused({"32768 MiB", "memory"}));
}

TEST_F(Idx, RefusesASingleClass) {
  folder.write("train-labels-idx1-ubyte", idx({3}, "\x05\x05\x05"));
  EXPECT_TRUE(refused({"two classes"}));
}

TEST_F(Idx, AStrayFileDoesNotLoadItsNeighbours) {
  for (const char* name : {"photo.png", "weights.bin", "other-ubyte"}) {
    EXPECT_TRUE(refuses([&] { load_data_set(folder.write(name, "")); }, {name, "no data set recognised"}));
  }
}

TEST_F(DataFiles, RefusesPathsThatHoldNoData) {
  EXPECT_TRUE(refused({"no data set recognised"}));
  EXPECT_TRUE(refuses([&] { load_data_set(folder / "absent"); }, {"absent", "no such file"}));
  std::filesystem::create_symlink("loop", folder / "loop");
  EXPECT_TRUE(refuses([&] { load_data_set(folder / "loop"); }, {"loop", "symbolic links"}));
}

TEST(FashionMnist, HasItsPublishedStatisticsAndMayBeFlipped) {
  const std::filesystem::path path = "/usr/share/datasets/fashion-mnist";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "dataset-fashion-mnist is not installed";
  const DataSet data = load_data_set(path);
  EXPECT_EQ(data.classes(), 10);
  EXPECT_EQ(std::ranges::count(data.training->labels, 3), 6000);
  EXPECT_EQ(data.test->count(), 10000);
  PixelSums sums;
  for (const std::uint64_t value : data.training->pixels) {
    sums.values[0] += value;
    sums.squares[0] += value * value;
  }
  const Normalisation normalisation = normalisation_of(sums, data.training->shape, 60000);
  EXPECT_NEAR(normalisation.mean[0] / 255, 0.2860, 1e-4);
  EXPECT_NEAR(normalisation.deviation[0] / 255, 0.3530, 1e-4);
  EXPECT_TRUE(flips_are_safe(*data.training));
}

TEST(Normalisation, AConstantChannelIsNotDividedByZero) {
  const Normalisation normalisation = normalisation_of({{8, 1020}, {32, 260100}}, {2, 1, 2}, 2);
  EXPECT_EQ(normalisation.deviation[0], 2);
  EXPECT_EQ(normalisation.mean[1], 255);
  EXPECT_EQ(normalisation.deviation[1], 1);
}

TEST(Fingerprint, ChangesWithEveryPixelALabelAndTheShape) {
  ImageSet images = random_images({3, 5, 7}, 3, 4, 0);
  std::set<std::string> seen{fingerprint(images)};
  for (std::uint8_t& pixel : images.pixels) {
    pixel ^= 0x80;
    EXPECT_TRUE(seen.insert(fingerprint(images)).second);
  }
  images.labels[2] ^= 1;
  EXPECT_TRUE(seen.insert(fingerprint(images)).second);
  images.shape = {3, 7, 5};
  EXPECT_TRUE(seen.insert(fingerprint(images)).second);
}

TEST(RandomImages, FollowTheSeedAndUseEveryClass) {
  const ImageSet images = random_images({1, 3, 3}, 101, 4, 0);
  EXPECT_EQ(std::set(images.labels.begin(), images.labels.end()), (std::set{0, 1, 2, 3}));
  EXPECT_EQ(images.pixels, random_images({1, 3, 3}, 101, 4, 0).pixels);
  EXPECT_NE(images.pixels, random_images({1, 3, 3}, 101, 4, 1).pixels);
}

}  // namespace
}  // namespace brood
