// What every back end must do.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <tuple>

#include "kernels/formulas.h"
#include "tests/conformance/checks.h"
#include "tests/conformance/test_device.h"

namespace brood::conformance {

std::ostream& operator<<(std::ostream& stream, const Variant& variant) { return stream << variant.name; }

namespace {

const Case every_unit{"", "B8x1-Pmax-D4x1-Pavg-R8x1", {3, 8, 8}, 8, 2};
const Case with_muon{"", "C8x1-B8x1", {3, 8, 8}, 8, 2, false, true};

template <class Parameter>
class OnDevice : public testing::TestWithParam<Parameter> {
 protected:
  void open(const Variant& variant) {
    device_ = open_test_device();
    if (!device_) GTEST_SKIP() << "no such device here";
    if (!variant.rules.empty()) device_->adopt_rules(variant.rules);
    sharing_ = variant.sharing;
  }
  Device& device() { return *device_; }
  Rig make_rig(const Case& test) { return {*device_, sharing_, test}; }
  Rig make_rig(const Case& test, const ProgramOptions& options) {
    return {*device_, sharing_, test, options};
  }

 private:
  std::unique_ptr<Device> device_;
  Sharing sharing_ = Sharing::population;
};

using VariantAndCase = std::tuple<Variant, Case>;

class EachCase : public OnDevice<VariantAndCase> {
 protected:
  void SetUp() override { open(std::get<Variant>(GetParam())); }
  static const Case& test() { return std::get<Case>(GetParam()); }
};

class Ops : public EachCase {};
class Networks : public EachCase {};

class BackEnd : public OnDevice<Variant> {
 protected:
  void SetUp() override { open(GetParam()); }
};

std::vector<std::byte> checkpoint(const Rig& rig) {
  std::vector<std::byte> bytes(rig.program.checkpoint_bytes);
  rig.arena->read(0, bytes);
  return bytes;
}

TEST_P(Ops, MatchTheReference) {
  Rig rig = make_rig(test());
  const std::string report = check_ops(rig);
  EXPECT_TRUE(report.empty()) << test() << '\n' << report;
}

TEST_P(Networks, MatchTheReferenceAndRepeatExactly) {
  Rig rig = make_rig(test());
  if (rig.target.element_bytes == 4 || test().many_pixels) {
    const std::string report = check_network(rig);
    EXPECT_TRUE(report.empty()) << test() << '\n' << report;
  } else {
    rig.run(rig.program.evaluation.ops);
    rig.run(rig.program.training.ops);
  }

  Rig twin = make_rig(test());
  twin.set_state({.step = rig.state().step - 1, .loss_scale = twin.state().loss_scale});
  twin.run(twin.program.evaluation.ops);
  for (const Op& op : twin.program.training.ops) twin.run({&op, 1});
  EXPECT_TRUE(checkpoint(twin) == checkpoint(rig))
      << test() << ": a pass differs from its ops run one by one";
}

TEST_P(BackEnd, LearnsAndCountsItsCorrectAnswers) {
  constexpr int steps = 10;
  ProgramOptions options = demanding_options(every_unit);
  options.evaluation_images = 29;
  options.label_smoothing = 0;
  Rig rig = make_rig(every_unit, options);
  const auto mean_loss = [&] {
    const std::int64_t before = rig.state().loss;
    rig.run(rig.program.training.ops, steps);
    return static_cast<double>(rig.state().loss - before) / loss_unit / steps;
  };
  const double first = mean_loss();
  mean_loss();
  EXPECT_LT(mean_loss(), first / 2);
  EXPECT_EQ(rig.state().diverged, 0);

  rig.run(rig.program.evaluation.ops, 4);
  std::vector<std::int32_t> predictions(rig.images->count());
  rig.arena->read(rig.program.predictions, std::as_writable_bytes(std::span(predictions)));
  const auto count_on_host = [&] {
    return std::inner_product(predictions.begin(), predictions.end(), rig.images->labels.begin(), 0,
                              std::plus<>(), std::equal_to<>());
  };
  EXPECT_GE(count_on_host(), 24);
  predictions.front() = 1 - rig.images->labels.front();
  predictions.back() = rig.images->labels.back();
  rig.arena->write(rig.program.predictions, std::as_bytes(std::span(predictions)));
  EXPECT_EQ(rig.arena->count_correct(rig.program.predictions, rig.device_images->span()), count_on_host());
}

TEST_P(BackEnd, GivesTheSameBitsOnConcurrentLanes) {
  constexpr int steps = 3;
  Rig lone = make_rig(every_unit);
  for (int step = 0; step < steps; ++step) lone.run(lone.program.training.ops);
  const auto train = [&] {
    Rig rig = make_rig(every_unit);
    rig.run(rig.program.training.ops, steps);
    return checkpoint(rig);
  };
  const auto policy = GetParam().sharing == Sharing::population ? std::launch::async : std::launch::deferred;
  auto first = std::async(policy, train);
  auto second = std::async(policy, train);
  EXPECT_TRUE(first.get() == checkpoint(lone));
  EXPECT_TRUE(second.get() == checkpoint(lone));
}

TEST_P(BackEnd, SkipsTheUpdateAndHalvesTheScaleWhenGradientsOverflow) {
  Rig rig = make_rig(every_unit);
  const StepState start = rig.state();
  const reference::Tensors before = rig.tensors(rig.program.parameters);
  rig.set_state({.step = start.step, .loss_scale = 0x1p60F, .steps_since_overflow = 7});
  rig.run(rig.program.training.ops);

  const StepState state = rig.state();
  EXPECT_EQ(state.loss_scale, 0x1p59F);
  EXPECT_EQ(state.step, start.step + 1);
  EXPECT_EQ(state.steps_since_overflow, 0);
  EXPECT_EQ(state.gradient_overflow, 0);
  EXPECT_EQ(state.diverged, 0);
  const reference::Tensors after = rig.tensors(rig.program.parameters);
  for (const ParameterTensor& tensor : rig.program.tensors) {
    EXPECT_EQ(after.at(tensor.name) == before.at(tensor.name), tensor.trainable()) << tensor.name;
  }
  rig.set_state(start);
  EXPECT_EQ(check_in_lockstep(rig, rig.program.training.ops), "") << "in the step after an overflow";
}

TEST_P(BackEnd, MuonFollowsThePaceAndSkipsAnOverflow) {
  Rig rig = make_rig(with_muon);
  StepState state = rig.state();
  state.schedule_origin = 7.5;
  state.schedule_pace = 4.25;
  rig.set_state(state);
  EXPECT_EQ(check_in_lockstep(rig, rig.program.training.ops), "");
  state.gradient_overflow = 1;
  rig.set_state(state);
  EXPECT_EQ(check_in_lockstep(rig, first_op<Orthogonalise>(rig.program.training)), "");
}

TEST_P(BackEnd, APreparedStepFollowsAPaceThatChangesBetweenRuns) {
  const auto train = [&](bool prepared_once) {
    Rig rig = make_rig({"", "S2-C8x1", {3, 6, 6}, 4, 2, false, true});
    const std::span<const Op> ops = rig.program.training.ops;
    const auto step = rig.arena->prepare(ops, rig.device_images->span());
    for (const double origin : {0.0, 7.5, -3.0}) {
      StepState state = rig.state();
      state.schedule_origin = origin;
      rig.set_state(state);
      prepared_once ? step->run(1) : rig.run(ops);
    }
    return checkpoint(rig);
  };
  EXPECT_TRUE(train(true) == train(false));
}

TEST_P(BackEnd, NoticesOneWeightGradientThatIsNotFinite) {
  Rig rig = make_rig(every_unit);
  const std::span<const Op> ops = rig.program.training.ops;
  const auto collect = first_op<Collect>(rig.program.training).data() - ops.data();
  rig.run(ops.first(collect));
  const std::vector not_a_number(4, std::byte{0xff});
  rig.arena->write(
      std::get<ConvolveBackward>(first_op<ConvolveBackward>(rig.program.training)[0]).weight_gradient + 20,
      not_a_number);
  const float scale = rig.state().loss_scale;
  EXPECT_EQ(check_in_lockstep(rig, ops.subspan(collect)), "");
  EXPECT_EQ(rig.state().loss_scale, scale / 2);
}

TEST_P(BackEnd, AdaptsTheLossScaleWithinItsLimits) {
  Rig rig = make_rig(every_unit);
  for (const StepState& state :
       {StepState{.steps_since_overflow = 999}, StepState{.loss_scale = 65536, .steps_since_overflow = 999},
        StepState{.loss_scale = 0x1p-4F, .gradient_overflow = 1}, StepState{.diverged = 1}}) {
    rig.set_state(state);
    EXPECT_EQ(check_in_lockstep(rig, first_op<Advance>(rig.program.training)), "");
  }
}

TEST_P(BackEnd, CallsAForwardOverflowDiverged) {
  for (const char* tensor : {"units.0.blocks.0.conv1.weight", "units.4.blocks.0.conv3.weight"}) {
    Rig rig = make_rig(every_unit);
    rig.fill(tensor, 1e30F);
    rig.run(rig.program.training.ops);
    EXPECT_NE(rig.state().diverged, 0) << tensor;
  }
}

TEST_P(BackEnd, LetsNoReluHideAnOverflowInEvaluation) {
  for (const auto& [genome, norm] : {std::pair<std::string, std::string>{"R8x2", "units.0.blocks.0.norm1"},
                                     {"C8x1-C8x1", "units.0.layers.0.norm"},
                                     {"B8x1-B16x1", "units.0.blocks.0.norm2"}}) {
    Rig rig = make_rig({"", genome, {3, 6, 6}, 4});
    rig.fill(norm + ".running_mean", -1000);
    rig.fill(norm + ".weight", 1000);
    rig.run(rig.program.evaluation.ops);
    const bool overflows = rig.target.element_bytes == 2;
    EXPECT_EQ(rig.state().diverged != 0, overflows) << genome;
  }
}

TEST_P(BackEnd, CallsLogitsThatAreNotFiniteDiverged) {
  for (const Pass Program::*pass : {&Program::training, &Program::evaluation}) {
    Rig rig = make_rig(every_unit);
    rig.fill("classifier.bias", NAN);
    rig.run((rig.program.*pass).ops);
    EXPECT_NE(rig.state().diverged, 0);
  }
}

TEST_P(BackEnd, PredictsTheFirstOfEqualClasses) {
  Rig rig = make_rig({"", "B8x1", {1, 3, 3}, 5, 100});
  rig.fill("classifier.weight", 0);
  rig.fill("classifier.bias", -1);
  EXPECT_EQ(check_in_lockstep(rig, rig.program.evaluation.ops), "");
}

TEST_P(BackEnd, ReadsImagesPastFourGigabytes) {
  // The rig's images stand at the end of a set of which nothing else is read.
  const auto first_batch_after = [&](int unread) {
    Rig rig = make_rig(every_unit);
    ImageSpan images = rig.device_images->span();
    images = {images.pixels - unread * every_unit.image.values(), images.labels - unread,
              images.count + unread};
    rig.set_state({.evaluation_batch = unread / every_unit.batch});
    const std::span<const Op> ops = first_op<Augment>(rig.program.evaluation);
    rig.arena->prepare(ops, images)->run(1);
    const Augment& op = std::get<Augment>(ops.front());
    std::vector<std::byte> batch(std::int64_t{op.extent.rows()} * op.output.pitch * rig.target.element_bytes);
    rig.arena->read(op.output.offset, batch);
    return batch;
  };
  EXPECT_TRUE(first_batch_after(1 << 26) == first_batch_after(0));
}

TEST_P(BackEnd, SumsPixelsExactly) {
  const auto images = std::make_shared<ImageSet>(make_images({3, 31, 33}, 301, 2));
  PixelSums wanted;
  for (std::size_t index = 0; index < images->pixels.size(); ++index) {
    const std::uint64_t value = images->pixels[index];
    wanted.values.at(index % 3) += value;
    wanted.squares.at(index % 3) += value * value;
  }
  const PixelSums sums = device().upload(images)->sums();
  EXPECT_EQ(sums.values, wanted.values);
  EXPECT_EQ(sums.squares, wanted.squares);
}

std::vector<VariantAndCase> planned_cases() {
  std::vector<Case> cases = small_cases();
  if (test_plan().large_cases) {
    for (Case test : large_cases()) {
      test.name = "Large" + test.name;
      cases.push_back(test);
    }
  }
  std::vector<VariantAndCase> planned;
  for (const Variant& variant : test_plan().variants) {
    for (const Case& test : cases) planned.emplace_back(variant, test);
  }
  return planned;
}

std::string case_name(const testing::TestParamInfo<VariantAndCase>& info) {
  return std::get<Variant>(info.param).name + "_" + std::get<Case>(info.param).name;
}

INSTANTIATE_TEST_SUITE_P(, Ops, testing::ValuesIn(planned_cases()), case_name);
INSTANTIATE_TEST_SUITE_P(, Networks, testing::ValuesIn(planned_cases()), case_name);
INSTANTIATE_TEST_SUITE_P(, BackEnd, testing::ValuesIn(test_plan().variants),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace brood::conformance
