// Networks and the trainer, on each device that this machine has.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "engine/backends.h"
#include "engine/data/data_set.h"
#include "engine/device_choice.h"
#include "engine/hash.h"
#include "engine/network.h"
#include "engine/trainer.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

constexpr int classes = 3;

/// Noise in which the channel that matches the label is the brightest.
std::shared_ptr<const ImageSet> tinted_images(ImageShape shape, int count, std::uint64_t seed) {
  ImageSet images = random_images(shape, count, classes, seed);
  for (std::size_t index = 0; index < images.pixels.size(); ++index) {
    const bool tinted = static_cast<int>(index % shape.channels) == images.labels[index / shape.values()];
    images.pixels[index] = images.pixels[index] / 2 + (tinted ? 60 : 0);
  }
  return std::make_shared<const ImageSet>(std::move(images));
}

class Training : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && cuda_availability().devices == 0) GTEST_SKIP() << cuda_availability().problem;
    if (GetParam() == "cpu" && !BROOD_HAS_CPU) GTEST_SKIP() << "this build has no CPU back end";
    device = open_device(GetParam());
    target = device->target(Sharing::population);
    lane = device->make_lane(Sharing::population);
    use_images({3, 9, 7}, 100);
  }

  void use_images(ImageShape shape, int count) {
    training = device->upload(tinted_images(shape, count, 0));
    held_out = tinted_images(shape, 37, 1);
    validation = device->upload(held_out);
    data = {shape,
            classes,
            normalisation_of(training->sums(), shape, count),
            training->span(),
            {validation->span()}};
  }

  Outcome run(TrainingControl control = {}) {
    control.keep_weights = true;
    return train(*lane, target, task, data, control);
  }

  /// Returns the first step that it reported.
  std::int64_t run_until_cancelled(const std::filesystem::path& checkpoint, std::int64_t last_step) {
    std::vector<std::int64_t> steps;
    EXPECT_THROW(run({.on_progress = [&](double done) { steps.push_back(std::llround(done * 48)); },
                      .cancelled = [&] { return !steps.empty() && steps.back() >= last_step; },
                      .checkpoint = checkpoint}),
                 Cancelled);
    return steps.at(0);
  }

  Network make_network(std::uint64_t seed) { return {*lane, compile_training(task, data, target), seed}; }

  std::unique_ptr<Device> device;
  std::shared_ptr<const ImageSet> held_out;
  std::unique_ptr<DeviceImages> training;
  std::unique_ptr<DeviceImages> validation;
  std::unique_ptr<Lane> lane;
  Target target;
  TrainingData data;
  TrainingTask task{
      parse_architecture("R8x1-Pmax-D4x2c6-B12x1"),
      {.batch = 16, .epochs = 8, .rate = 0.05F, .nesterov = true, .padding = 1, .flip = true, .cutout = 2}};
  TemporaryFolder folder;
};

INSTANTIATE_TEST_SUITE_P(On, Training, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return device.param; });

void expect_same(const Outcome& a, const Outcome& b) {
  EXPECT_EQ(a.status, Status::ok) << a.reason;
  EXPECT_EQ(a.curve, b.curve);
  EXPECT_EQ(a.accuracies, b.accuracies);
  EXPECT_TRUE(a.weights == b.weights);
}

TEST_P(Training, LearnsAndReportsItsProgress) {
  double last = 0;
  const Outcome outcome =
      run({.on_progress = [&](double done) { EXPECT_GT(done, std::exchange(last, done)); }});
  ASSERT_EQ(outcome.curve.size(), training_legs) << outcome.reason;
  EXPECT_NEAR(outcome.curve.front().loss, std::log(classes), 0.4);
  EXPECT_EQ(outcome.curve.back().epochs, 8);
  EXPECT_LT(outcome.loss(), 0.3);
  EXPECT_GT(outcome.accuracies.at(0), 0.9);
  EXPECT_EQ(last, 1);
}

TEST_P(Training, MuonLearnsAndResumesWithItsAverage) {
  task.recipe.muon_rate = 0.1F;
  task.recipe.alternate_flips = true;
  task.recipe.averaging = 0.25F;
  const Outcome whole = run();
  EXPECT_GT(whole.accuracies.at(0), 0.9);
  run_until_cancelled(folder / "checkpoint", 43);
  expect_same(run({.checkpoint = folder / "checkpoint"}), whole);
}

TEST_P(Training, AveragingGivesTheMeanOfTheLastLegs) {
  task.recipe.epochs = 1;
  task.recipe.averaging = 0.5F;
  Network network = make_network(hash_text(to_string(task.architecture), task.seed));
  network.train(data.training, 3);
  double mean = 0;
  for (int step = 0; step < 3; ++step) {
    network.train(data.training, 1);
    mean += network.weights().front().values.front() / 3.0;
  }
  EXPECT_NEAR(run().weights.front().values.front(), mean, 1e-6);
  EXPECT_GT(std::abs(network.weights().front().values.front() - mean), 1e-5);
}

TEST_P(Training, BalancingRaisesTheRareClassesOnly) {
  task.recipe.label_smoothing = 0;
  const auto bias = [&] { return run().weights.back().values; };
  const std::vector<float> plain = bias();
  data.class_shares = {0.9, 0.09, 0.01};
  const std::vector<float> balanced = bias();
  for (int label = 0; label < classes; ++label)
    EXPECT_NEAR(std::exp(plain[label] - balanced[label]), 3 * data.class_shares[label], 1e-4);
}

TEST_P(Training, APacedTrainingFollowsTheScheduleOfItsRealLength) {
  task.recipe.warmup = 0;
  task.recipe.rate = 0.01F;
  task.recipe.epochs = 16;
  const Outcome longer = run();
  task.recipe.epochs = 8;
  const Pacer thrice = [](int, int, std::int64_t) { return 3; };
  const Outcome stretched = run({.pacer = thrice});
  EXPECT_EQ(stretched.curve.back().epochs, 16);
  EXPECT_NEAR(stretched.loss(), longer.loss(), 0.02 * longer.loss());
  EXPECT_LT(stretched.loss(), 0.9 * run().loss());

  double done = 0;
  EXPECT_THROW(run({.pacer = thrice,
                    .on_progress = [&](double now) { done = now; },
                    .cancelled = [&] { return done > 0.5; },
                    .checkpoint = folder / "checkpoint"}),
               Cancelled);
  expect_same(run({.pacer = thrice, .checkpoint = folder / "checkpoint"}), stretched);
}

TEST_P(Training, TheSeedDecidesTheResult) {
  const Outcome first = run();
  expect_same(first, run());
  task.seed = 1;
  EXPECT_NE(run().curve, first.curve);
}

TEST_P(Training, SlicingAndEvaluatingOnTheWayChangeNothing) {
  Network whole = make_network(0);
  whole.train(data.training, 14);
  Network sliced = make_network(0);
  for (const int steps : {1, 0, 6, 7}) {
    sliced.train(data.training, steps);
    sliced.evaluate(validation->span());
  }
  EXPECT_EQ(sliced.take_mean_loss(), whole.take_mean_loss());
  EXPECT_TRUE(sliced.weights() == whole.weights());
  EXPECT_TRUE(std::isnan(whole.take_mean_loss()));
}

TEST_P(Training, ASnapshotGoesOnWithIdenticalLosses) {
  Network original = make_network(0);
  original.train(data.training, 3);
  original.take_mean_loss();
  original.train(data.training, 2);
  Network restored = make_network(1);
  restored.restore(original.snapshot());
  for (int step = 0; step < 10; ++step) {
    original.train(data.training, 1);
    restored.train(data.training, 1);
    ASSERT_EQ(restored.take_mean_loss(), original.take_mean_loss());
  }
  EXPECT_TRUE(restored.weights() == original.weights());
  EXPECT_THROW(restored.restore({}), BadInput);
}

TEST_P(Training, CancelledAndResumedEqualsUninterrupted) {
  EXPECT_LE(run_until_cancelled(folder / "checkpoint", 1), 2);
  run_until_cancelled(folder / "checkpoint", 20);
  EXPECT_GE(run_until_cancelled(folder / "checkpoint", 48), 20);
  expect_same(run({.checkpoint = folder / "checkpoint"}), run());
}

TEST_P(Training, CancellingWhileItScoresDoesNotBalanceTheClassesTwice) {
  data.class_shares = {0.9, 0.09, 0.01};
  run_until_cancelled(folder / "checkpoint", 48);
  expect_same(run({.checkpoint = folder / "checkpoint"}), run());
}

TEST_P(Training, PeriodicCheckpointsSurviveACrash) {
  const auto crash = [](double done) {
    if (done * 48 > 20) throw std::logic_error("crash");
  };
  EXPECT_THROW(run({.on_progress = crash, .checkpoint = folder / "checkpoint", .checkpoint_interval = {}}),
               std::logic_error);
  EXPECT_GE(run_until_cancelled(folder / "checkpoint", 0), 18);
  expect_same(run({.checkpoint = folder / "checkpoint"}), run());
}

TEST_P(Training, AnotherTasksCheckpointIsIgnored) {
  run_until_cancelled(folder / "checkpoint", 20);
  task.recipe.rate = 0.04F;
  expect_same(run({.checkpoint = folder / "checkpoint"}), run());
}

TEST_P(Training, DivergenceEndsEarlyWithNoScore) {
  task.recipe.rate = 1e20F;
  task.recipe.epochs = 1000;
  const Outcome outcome = run();
  EXPECT_EQ(outcome.status, Status::diverged);
  EXPECT_TRUE(outcome.reason.starts_with("the loss overflowed in epoch ")) << outcome.reason;
  EXPECT_TRUE(outcome.curve.empty());
  EXPECT_TRUE(outcome.accuracies.empty());
  EXPECT_TRUE(outcome.weights.empty());
}

TEST_P(Training, AFailureOfOneNetworkIsAStatusButADeviceFaultIsNot) {
  struct FailingLane : Lane {
    std::exception_ptr error;
    std::unique_ptr<Arena> allocate(std::int64_t /*bytes*/) override { std::rethrow_exception(error); }
  } failing;
  const auto fail_with = [&](const auto& error) {
    failing.error = std::make_exception_ptr(error);
    return train(failing, target, task, data);
  };
  EXPECT_EQ(fail_with(OutOfMemory("full")).status, parse_status("too-large"));
  EXPECT_EQ(fail_with(Unsupported("no plan")).status, Status::failed);
  EXPECT_EQ(fail_with(Unsupported("no plan")).reason, "no plan");
  EXPECT_THROW(fail_with(DeviceFault("dead")), DeviceFault);
}

TEST_P(Training, AwkwardCountsAndSizesGiveAFiniteLoss) {
  task = {parse_architecture("B8x1-Pmax-Pavg-D4x1-F"), {.batch = 128, .epochs = 2}};
  for (const int count : {129, 5, 2}) {
    use_images({3, 5, 7}, count);
    const Outcome outcome = run();
    ASSERT_EQ(outcome.status, Status::ok) << count << " images: " << outcome.reason;
    EXPECT_GT(outcome.loss(), 0);
    EXPECT_LT(outcome.loss(), 100);
  }
}

TEST_P(Training, EvaluationCountsEachImageOnce) {
  Network network = make_network(0);
  network.set_weights(std::vector<NamedTensor>{{"classifier.bias", {classes}, {0, 1000, 0}}});
  EXPECT_EQ(network.evaluate(validation->span()),
            static_cast<double>(std::ranges::count(held_out->labels, 1)) / 37);
  EXPECT_EQ(network.predictions(), std::vector<std::int32_t>(37, 1));
  const std::vector<float> logits = network.logits();
  ASSERT_EQ(logits.size(), 16U * classes);
  EXPECT_NEAR(logits[classes + 1], 1000, 10);
  EXPECT_THROW(network.evaluate(data.training), std::invalid_argument);
}

TEST_P(Training, SavedWeightsGiveTheReportedAccuracy) {
  const Outcome outcome = run();
  Network network = make_network(5);
  EXPECT_LT(network.evaluate(validation->span()), outcome.accuracies.at(0));
  network.set_weights(outcome.weights);
  EXPECT_EQ(network.evaluate(validation->span()), outcome.accuracies.at(0));
}

TEST_P(Training, WrongWeightsAreRefusedAndChangeNothing) {
  Network network = make_network(0);
  const std::vector<NamedTensor> before = network.weights();
  const auto set = [&](const NamedTensor& wrong) {
    network.set_weights(std::vector<NamedTensor>{{"classifier.bias", {3}, {1, 2, 3}}, wrong});
  };
  EXPECT_TRUE(refuses([&] { set({"unknown", {1}, {0}}); }, {"unknown"}));
  EXPECT_TRUE(refuses([&] { set({"classifier.bias", {2}, {0, 0}}); }, {"[2]", "[3]"}));
  EXPECT_TRUE(network.weights() == before);
}

TEST_P(Training, APlainStepMovesEachWeightAgainstItsGradient) {
  task.recipe = {.batch = 16, .rate = 0.5F, .warmup = 0, .momentum = 0, .weight_decay = 0};
  Network network = make_network(0);
  const std::vector<NamedTensor> before = network.weights();
  network.train(data.training, 1);
  const std::vector<NamedTensor> after = network.weights();
  std::int64_t checked = 0;
  for (const NamedTensor& gradient : network.gradients()) {
    const auto tensor = std::ranges::find(before, gradient.name, &NamedTensor::name) - before.begin();
    for (std::size_t index = 0; index < gradient.values.size(); ++index, ++checked) {
      ASSERT_NEAR(after[tensor].values[index], before[tensor].values[index] - 0.5F * gradient.values[index],
                  1e-6);
    }
  }
  EXPECT_EQ(checked, network.program().trainable_parameters());
}

}  // namespace
}  // namespace brood
