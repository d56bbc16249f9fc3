// Runs in the emulator, and on a GPU where there is one.

#include <gtest/gtest.h>

#include <set>

#include "kernels/cuda/direct/tiling.h"
#include "kernels/cuda/dispatcher.h"
#include "kernels/cuda/tuning/sample_layer.h"
#include "kernels/cuda/tuning/tuner.h"
#include "kernels/errors.h"

namespace brood::cuda {
namespace {

constexpr std::array directions{Direction::forward, Direction::backward};

class Rivals : public testing::Test {
 protected:
  void SetUp() override {
    if (count_cards().first == 0) GTEST_SKIP() << "no GPU";
    hardware_ = open_card(0).hardware;
    stream_ = std::make_unique<Stream>(0);
    cudnn_ = std::make_unique<LazyCudnn>(*stream_);
  }

  SampleLayer layer(const ConvolutionShape& shape, bool alone = false) {
    constexpr int most_parts = 64;
    return {*stream_, *cudnn_, hardware_, alone, shape, most_parts};
  }

  std::vector<std::uint16_t> read(const Site& site, Offset offset, std::int64_t count) {
    std::vector<std::uint16_t> halves(count);
    stream_->read(site.arena + offset, std::as_writable_bytes(std::span(halves)));
    return halves;
  }

  Hardware hardware_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<LazyCudnn> cudnn_;
};

/// batch, height, width, inputs, outputs, kernel, normalised, dense
const std::vector<ConvolutionShape> awkward_shapes{
    {3, 9, 11, 24, 8, 1, false},   {3, 9, 11, 136, 48, 1, true, true}, {2, 9, 11, 40, 80, 1, true, true},
    {2, 9, 11, 128, 128, 1, true}, {1, 9, 11, 256, 256, 1, false},     {1, 9, 11, 328, 160, 1, true, true},
    {3, 9, 11, 56, 16, 3, true},   {2, 9, 11, 96, 24, 3, true},        {1, 9, 11, 160, 40, 3, true},
    {2, 9, 11, 64, 64, 3, false},
};

TEST_F(Rivals, DirectKernelsAgreeWithTheComposedFormInEveryForm) {
  std::set<std::size_t> forms;
  for (const ConvolutionShape& shape : awkward_shapes) {
    SampleLayer sample = layer(shape, true);
    const std::vector<Tiling> tilings = backward_tilings(shape, hardware_, true);
    for (const int variant : {0, 3}) {
      if (std::ssize(tilings) <= variant) continue;
      forms.insert(tilings[variant].form);
      for (const Direction direction : directions) {
        if (direct.variants(hardware_, direction, shape) == 0) continue;
        EXPECT_TRUE(sample.agrees(direction, {&direct, variant}))
            << shape.inputs << " to " << shape.outputs << ", variant " << variant << ", direction "
            << static_cast<int>(direction);
      }
    }
  }
  if (hardware_.capability == 90) {  // With less shared memory, the largest forms never fit.
    EXPECT_EQ(forms.size(), backward_forms.size());
  }
}

TEST_F(Rivals, AgreeOnTensorsPastTwoGigabytes) {
  if (open_card(0).free_bytes < std::int64_t{30} << 30) GTEST_SKIP() << "the card is too small";
  EXPECT_TRUE(layer({1088, 128, 128, 64, 64, 1, true}).agrees(Direction::forward, {&direct}));
}

/// Takes the weights from one group further on, and writes three parts.
const Rival faulty{"faulty",
                   false,
                   composed.variants,
                   [](const Hardware&, bool, const ConvolutionShape&, int) { return 3; },
                   [](const Site& site, LazyCudnn& cudnn, const Convolve& op, int variant) {
                     Convolve shifted = op;
                     shifted.weights += sizeof(Vector);
                     composed.forward(site, cudnn, shifted, variant);
                   },
                   [](const Site& site, LazyCudnn& cudnn, const ConvolveBackward& op, int variant) {
                     ConvolveBackward uncorrected = op;
                     uncorrected.source.sums = absent;
                     composed.backward(site, cudnn, uncorrected, variant);
                   }};

TEST_F(Rivals, AWrongRivalIsReplacedByTheComposedForm) {
  const ConvolutionShape shape{4, 6, 6, 16, 16, 3, true};
  Rules rules;
  rules.table[class_of(shape)] = {{&faulty}, {&faulty}};
  const auto selector = std::make_shared<Selector>(rules, hardware_);
  SampleLayer sample = layer(shape);
  const ConvolveBackward& op = sample.backward_op();
  for (const Direction direction : directions) {
    EXPECT_EQ(selector->planned(direction, shape).rival, &faulty);
    EXPECT_EQ(selector->checked(sample.site(), *cudnn_, direction, shape).rival, &composed);
  }

  sample.enqueue(Direction::backward, {});
  std::vector<std::uint16_t> expected = read(sample.site(), op.weight_gradient, shape.weights());
  expected.resize(3 * expected.size(), 0);
  const std::vector<std::uint16_t> rubbish(expected.size(), 0x7fff);
  stream_->write(sample.site().arena + op.weight_gradient, std::as_bytes(std::span(rubbish)));
  Dispatcher dispatcher(0, hardware_, false, selector);
  dispatcher.enqueue(sample.site().arena, std::vector<Op>{op}, {});
  dispatcher.stream().wait();
  EXPECT_EQ(read(sample.site(), op.weight_gradient, std::ssize(expected)), expected);
}

TEST_F(Rivals, AreCheckedOnASmallBatchWhenTheWholeDoesNotFit) {
  const ConvolutionShape shape{1 << 20, 32, 32, 32, 8, 1, true};  // its sample would take over 500 GB
  EXPECT_THROW(layer(shape), OutOfMemory);
  Rival right = composed;
  Rival wrong = faulty;
  right.chooses_by_batch = wrong.chooses_by_batch = true;
  for (const Rival* rival : {&right, &wrong}) {
    Rules rules;
    rules.table[class_of(shape)] = {{rival}, {rival}};
    const Choice choice = Selector(rules, hardware_)
                              .checked({*stream_, hardware_, nullptr}, *cudnn_, Direction::forward, shape);
    EXPECT_EQ(choice.rival, rival == &right ? rival : &composed);
  }
}

TEST_F(Rivals, CudnnsFallbackEnginesAgreeAndRepeatThemselves) {
  cudnn_ = std::make_unique<LazyCudnn>(*stream_, cudnn::Heuristics::fallback);
  for (const int kernel : {1, 3}) {
    SampleLayer sample = layer({3, 9, 11, 24, 16, kernel, true});
    for (const Direction direction : directions) {
      for (const Rival* rival : {&direct, &composed})
        EXPECT_TRUE(sample.agrees(direction, {rival})) << kernel << ' ' << rival->name;
    }
  }
}

TEST_F(Rivals, RunOnTheirOwnCardWhileAnotherIsCurrent) {
  const ConvolutionShape shape{4, 6, 6, 16, 16, 3, true};
  SampleLayer sample = layer(shape);
  const Offset output = sample.forward_op().output.offset;
  const std::int64_t count = std::int64_t{shape.extent().rows()} * shape.outputs;
  sample.enqueue(Direction::forward, {});
  const std::vector<std::uint16_t> expected = read(sample.site(), output, count);
  stream_->zero(sample.site().arena + output, 2 * count);
  EXPECT_NE(read(sample.site(), output, count), expected);

  Rules rules;
  rules.table[class_of(shape)] = {};
  Dispatcher dispatcher(0, hardware_, false, std::make_shared<Selector>(rules, hardware_));
  const Stream elsewhere(count_cards().first - 1);
  dispatcher.enqueue(sample.site().arena, std::vector<Op>{sample.forward_op()}, {});
  elsewhere.make_current();
  dispatcher.stream().wait();
  EXPECT_EQ(read(sample.site(), output, count), expected);
}

TEST_F(Rivals, TheTunerWritesAWholeTableOfChoicesThatAgree) {
  const ShapeClass smallest{1, false, 8, 32, 16};
  const std::optional<Rules> rules = parse_rules(to_text(tune(0, hardware_, {smallest})));
  if (!rules) FAIL() << "the table does not parse";
  EXPECT_EQ(rules->table.size(), shape_classes().size());
  SampleLayer sample = layer(smallest.example());
  for (const Direction direction : directions)
    EXPECT_TRUE(sample.agrees(direction, rules->table.at(smallest)[direction]));
}

}  // namespace
}  // namespace brood::cuda
