// Atomic writes, and the two formats that rest on them.
#include "engine/files.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "engine/checkpoint.h"
#include "engine/model_file.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

using namespace std::string_literals;

TEST(AtomicWrite, ReplacesTheFileAndWhatAKilledWriterLeft) {
  const TemporaryFolder folder;
  folder.write("a", "old");
  folder.write("a.partial", "half of something long");
  write_file_atomically(folder / "a", "n\0w"s);
  EXPECT_EQ(read_file(folder / "a"), "n\0w"s);
  EXPECT_FALSE(std::filesystem::exists(folder / "a.partial"));
}

TEST(AtomicWrite, KeepsWhoMayReadTheFile) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.write("a", "old");
  const bool is_root = geteuid() == 0;  // No one else can give a file away.
  const uid_t owner = is_root ? 1 : geteuid();
  const gid_t group = is_root ? 2 : getegid();
  ASSERT_EQ(chown(file.c_str(), owner, group), 0);
  for (const mode_t mode : {0600, 0664}) {
    ASSERT_EQ(chmod(file.c_str(), mode), 0);
    write_file_atomically(file, "new");
    struct stat status {};
    ASSERT_EQ(stat(file.c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & ACCESSPERMS, mode);
    EXPECT_EQ(status.st_uid, owner);
    EXPECT_EQ(status.st_gid, group);
  }
}

TEST(AtomicWrite, AFullDiskKeepsTheOldContents) {
  const TemporaryFolder folder;
  folder.write("a", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit two_bytes{2, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &two_bytes);
  std::string message;
  try {
    write_file_atomically(folder / "a", "new");
  } catch (const std::system_error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_NE(message.find(folder / "a"), std::string::npos);
  EXPECT_EQ(read_file(folder / "a"), "old");
  EXPECT_FALSE(std::filesystem::exists(folder / "a.partial"));
}

TEST(AtomicWrite, WritersTakeTurns) {
  const TemporaryFolder folder;
  const auto write = [&](char letter) {
    for (int turn = 0; turn < 10; ++turn) {
      write_file_atomically(folder / "a", std::string(letter, letter));
      const std::string seen = read_file(folder / "a");
      ASSERT_EQ(seen, std::string(seen.at(0), seen.at(0)));
    }
  };
  std::future<void> other = std::async(std::launch::async, write, 'x');
  write('A');
  other.get();
}

TEST(AtomicWrite, GoesThroughALinkAndReplacesNothingButAFile) {
  const TemporaryFolder folder;
  std::filesystem::create_symlink(folder.write("a", "old"), folder / "link");
  write_file_atomically(folder / "link", "new");
  EXPECT_EQ(read_file(folder / "a"), "new");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_TRUE(refuses([&] { write_file_atomically(folder / "pipe", ""); }, {"pipe", "not a plain file"}));
}

TEST(ReadFile, NamesTheFileAndTheCause) {
  const TemporaryFolder folder;
  EXPECT_TRUE(refuses([&] { read_file(folder / "absent"); }, {"absent", "No such file"}));
  EXPECT_TRUE(refuses([&] { read_file(folder.path()); }, {"directory"}));
}

TEST(CheckpointFile, IsReadBackOnlyWholeAndByItsOwner) {
  const TemporaryFolder folder;
  EXPECT_FALSE(read_checkpoint(folder / "c", "mine"));
  const Checkpoint saved{{2.5, 1.25}, {0.5F}, {std::byte{1}, std::byte{0}, std::byte{3}}};
  write_checkpoint(folder / "c", "mine", saved);
  const Checkpoint read = read_checkpoint(folder / "c", "mine").value();
  EXPECT_EQ(read.losses, saved.losses);
  EXPECT_EQ(read.weight_sums, saved.weight_sums);
  EXPECT_EQ(read.snapshot, saved.snapshot);
  EXPECT_FALSE(read_checkpoint(folder / "c", "theirs"));

  const std::string whole = read_file(folder / "c");
  for (std::size_t place = 0; place < whole.size(); ++place) {
    std::string flipped = whole;
    flipped[place] ^= 1;
    EXPECT_FALSE(read_checkpoint(folder.write("c", flipped), "mine")) << place;
    EXPECT_FALSE(read_checkpoint(folder.write("c", whole.substr(0, place)), "mine")) << place;
  }
}

class ModelFile : public testing::Test {
 protected:
  void SetUp() override { write_model(path, model); }

  testing::AssertionResult refused_after_edit(const std::string& from, const std::string& to,
                                              std::string_view phrase) {
    std::string contents = read_file(path);
    contents.replace(contents.find(from), from.size(), to);
    // As after an edit made on purpose, so that the other checks are reached.
    contents.replace(contents.find("checksum"), 1, "_");
    return refuses([&] { read_model(folder.write("edited", contents)); }, {"edited", phrase});
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "model.safetensors";
  Model model{parse_architecture("R8x1-F"),
              {2, 5, 7},
              {"<script>", "=1+1", "caf\xC3\xA9 \"noir\""},
              {{125.307F, 0.1F, 128, 128}, {62.993F, 1, 64, 64}},
              {{"a.weight", {2, 1, 1, 1}, {1, -2}}, {"b.bias", {3}, {0.1F, 1e-40F, 3e38F}}}};
};

TEST_F(ModelFile, ReadsBackExactly) {
  const Model read = read_model(path);
  EXPECT_EQ(to_string(read.architecture), "R8x1-F");
  EXPECT_EQ(read.image, model.image);
  EXPECT_EQ(read.class_names, model.class_names);
  EXPECT_EQ(read.normalisation.mean, model.normalisation.mean);
  EXPECT_EQ(read.normalisation.deviation, model.normalisation.deviation);
  EXPECT_EQ(read.tensors, model.tensors);
}

TEST_F(ModelFile, IsLaidOutAsSafetensors) {
  const std::string contents = read_file(path);
  const std::size_t header =
      static_cast<std::uint8_t>(contents[0]) + 256 * static_cast<std::uint8_t>(contents[1]);
  EXPECT_EQ(header % 8, 0U);
  EXPECT_EQ(contents.size(), 8 + header + 5 * sizeof(float));
  EXPECT_NE(contents.find(R"("b.bias":{"data_offsets":[8,20],"dtype":"F32","shape":[3]})"),
            std::string::npos);
  EXPECT_EQ(contents.substr(8 + header, 8), "\0\0\x80\x3f\0\0\0\xc0"s);
}

TEST_F(ModelFile, ANameInAnotherEncodingDoesNotLoseTheModel) {
  model.class_names[0] = "caf\xE9";
  write_model(path, model);
  EXPECT_EQ(read_model(path).class_names[0], "caf\xEF\xBF\xBD");
}

TEST_F(ModelFile, RefusesAFileCutAnywhere) {
  const std::string whole = read_file(path);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(refuses([&] { read_model(folder.write("cut", whole.substr(0, size))); }, {"cut short"}))
        << size;
  }
}

TEST_F(ModelFile, RefusesForeignNewerAndDamagedFiles) {
  EXPECT_TRUE(refused_after_edit("brood_format", "other_format", "not written by brood"));
  EXPECT_TRUE(refused_after_edit(R"(_format":"1")", R"(_format":"2")", "version 2"));
  EXPECT_TRUE(refused_after_edit("F32", "F16", "float32"));
  EXPECT_TRUE(refused_after_edit("[3]", "[4]", "b.bias"));
  EXPECT_TRUE(refused_after_edit("[2,5,7]", "[9,5,7]", "input shape"));
  EXPECT_TRUE(refused_after_edit("{", "?", "damaged"));
  EXPECT_TRUE(refused_after_edit("network", "unknown", "its kind is unknown"));
  EXPECT_TRUE(refused_after_edit("upright", "another", "by the rule another"));
  EXPECT_TRUE(refused_after_edit("genome", "genius", "no `genome`"));
  EXPECT_TRUE(refused_after_edit(",1.0]", ",0.0]", "deviation"));
  EXPECT_TRUE(refused_after_edit("[8,20]", "[0,20]", "overlaps"));
  EXPECT_TRUE(refuses([&] { read_model(folder / "absent"); }, {"absent", "No such file"}));
  EXPECT_TRUE(refuses([&] { read_model(folder.path()); }, {"directory"}));
}

TEST_F(ModelFile, RefusesEndlessNesting) {
  const std::string nested = std::string(1'000'000, '[') + std::string(1'000'000, ']');
  Metadata metadata = metadata_of(model);
  metadata["input"] = "[0,1,1," + nested + "]";
  write_tensor_file(path, {metadata});
  EXPECT_TRUE(refuses([&] { read_model(path); }, {"model.safetensors", "nested deeper"}));

  model.class_names[0] = "\\\"" + nested;
  write_model(path, model);
  EXPECT_EQ(read_model(path).class_names, model.class_names);
}

TEST_F(ModelFile, IsNotReplacedByOneWhoseHeaderCouldNotBeRead) {
  constexpr std::size_t longest_header = 100'000'000;
  TensorFile file;
  file.metadata["classes"].assign(longest_header, 'a');
  EXPECT_TRUE(refuses([&] { write_tensor_file(path, file); }, {"model.safetensors", "100 MB"}));
  EXPECT_EQ(read_model(path).class_names, model.class_names);
}

TEST_F(ModelFile, AChangedWeightOrClassFailsTheChecksum) {
  const std::string whole = read_file(path);
  for (const std::size_t place : {whole.size() - 1, whole.size() - 20, whole.find("script")}) {
    std::string contents = whole;
    contents[place] ^= 1;
    EXPECT_TRUE(refuses([&] { read_model(folder.write("flipped", contents)); }, {"flipped", "checksum"}));
  }
}

}  // namespace
}  // namespace brood
