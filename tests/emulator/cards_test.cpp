// What only the emulator can show: smaller cards, full ones, and counts of what the executor asks of them.

#include "tests/emulator/cards.h"

#include <gtest/gtest.h>

#include "apps/svm_bench/sets.h"
#include "engine/backends.h"
#include "engine/inference/classifier.h"
#include "engine/svm/solver.h"
#include "tests/conformance/checks.h"
#include "tests/emulator/machine.h"
#include "tests/engine/inference/random_model.h"

namespace brood::emulator {
namespace {

constexpr int small_card = 1;

/// Returns each setting's predictions, followed by its iterations.
std::vector<std::vector<int>> cross_validate(int card, const svm::TrainingSet& set,
                                             const std::vector<svm::Setting>& settings, std::int64_t bytes) {
  std::vector<int> folds(set.labels.size());
  for (int row = 0; row < std::ssize(folds); ++row) folds[row] = row % 2;
  std::vector<std::vector<int>> results(settings.size());
  const std::unique_ptr<Device> device = open_cuda_device(card);
  svm::Solver(*device, set, {.memory_bytes = bytes})
      .cross_validate(settings, folds, {.validated = [&](int index, const svm::Validation& validation) {
                        results[index] = validation.predictions;
                        results[index].push_back(static_cast<int>(validation.effort.iterations));
                      }});
  return results;
}

TEST(Streams, RunWorkOnlyWhenWaitedForAndOnlyOnTheCurrentCard) {
  cuda::Stream one(0);
  cuda::Stream other(0);
  bool ran = false;
  submit(one, [&] { ran = true; });
  other.wait();
  EXPECT_FALSE(ran);
  one.wait();
  EXPECT_TRUE(ran);
  const cuda::Stream elsewhere(small_card);
  EXPECT_THROW(submit(one, [] {}), DeviceFault);
}

TEST(Cards, WithLittleSharedMemoryTrainEveryUnit) {
  const std::unique_ptr<Device> device = open_cuda_device(small_card);
  device->adopt_rules("all direct");
  conformance::Rig rig(*device, Sharing::alone, {"", "S2-C48x2-D16x1-R72x1", {3, 8, 6}, 3, 10, false, true});
  EXPECT_EQ(conformance::check_ops(rig), "");
}

TEST(Cards, LeaveRoomForEveryLaneOrAreRefusedAsFull) {
  constexpr std::int64_t mebibyte = 1 << 20;
  const auto open_with = [](std::int64_t free_bytes) {
    Card& card = cards.at(small_card);
    const std::shared_ptr<void> other_program(nullptr, [&](void* /*nothing*/) { card.used_bytes = 0; });
    card.used_bytes = card.total_bytes - free_bytes;
    return open_cuda_device(small_card)->info();
  };
  for (const std::int64_t free_bytes : {700 * mebibyte, 3000 * mebibyte, 8000 * mebibyte}) {
    const DeviceInfo info = open_with(free_bytes);
    EXPECT_GE(info.default_lanes, 2);
    EXPECT_LE(info.default_lanes, info.most_lanes);
    EXPECT_GT(info.memory_bytes, 0);
    EXPECT_LE(info.memory_bytes + info.most_lanes * 256 * mebibyte, free_bytes);
  }
  EXPECT_THROW(open_with(500 * mebibyte), BadInput);
}

TEST(Cards, AreGivenNothingThatAKernelCouldNotIndex) {
  const std::unique_ptr<Device> device = open_cuda_device(0);
  device->adopt_rules("all direct");
  const auto program = [&](const std::string& genome, ImageShape image, int batch) {
    return compile(parse_architecture(genome), {.image = image, .classes = 1000, .batch = batch},
                   device->target(Sharing::alone));
  };
  const Program largest = program("C8x1", {3, 4096, 4096}, 15);
  EXPECT_EQ(device->method(conformance::first_op<Convolve>(largest.training).front(), Sharing::alone),
            "composed");
  EXPECT_THROW(program("C8x1", {3, 4096, 4096}, 16), OutOfMemory);
  EXPECT_THROW(program("C4096x1-D4096x4", {3, 1, 1}, 2), OutOfMemory);
  EXPECT_THROW(program("C64x1-F", {3, 256, 256}, 2), OutOfMemory);
}

TEST(Cards, CaptureNoGraphForABatchThatIsPredictedOnce) {
  const std::unique_ptr<Device> device = open_cuda_device(0);
  device->adopt_rules("all composed");
  const Model model = random_model("C4x1", {1, 2, 2}, 2);
  cards[0].captures = 0;
  EXPECT_EQ(make_classifier(model, *device)->logits(random_pixels(model.image, 300)).size(), 600);
  EXPECT_EQ(cards[0].captures, 0);
}

TEST(SvmOnCards, KeepsItsBitsAndItsLimitAsSettingsComeAndGo) {
  const svm::TrainingSet set = svm_bench::generate_set(120, 17, 4);
  std::vector<svm::Setting> settings;
  for (int index = 1; index <= 6; ++index) {
    settings.push_back({0.5 * index, {0.02 * index}, std::vector<std::uint8_t>(17, 1)});
    settings.back().mask[index] = index % 2;
  }
  const auto ample = cross_validate(0, set, settings, 0);
  // From room for a few jobs and no matrix, to room for inner products and all but one or two matrices.
  for (const std::int64_t bytes : {135'000, 160'000, 800'000, 900'000}) {
    cards[small_card].peak_bytes = 0;
    EXPECT_EQ(cross_validate(small_card, set, settings, bytes), ample) << bytes;
    EXPECT_LE(cards[small_card].peak_bytes, bytes);
    EXPECT_GT(cards[small_card].peak_bytes, bytes * 3 / 4);
    EXPECT_EQ(cards[small_card].used_bytes, 0);
  }
}

TEST(SvmOnCards, CopiesResultsBackInBulk) {
  constexpr int classes = 24;
  constexpr int jobs = classes * (classes - 1) / 2;
  cards[0].reads = 0;
  const auto results = cross_validate(0, svm_bench::generate_set(4 * classes, 3, classes), {{1, {0.3}}}, 0);
  EXPECT_GT(results.front().back(), jobs);
  EXPECT_LT(cards[0].reads, jobs / 10);
}

}  // namespace
}  // namespace brood::emulator
