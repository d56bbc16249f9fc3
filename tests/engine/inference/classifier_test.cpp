#include "engine/inference/classifier.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "engine/cpu/cpu_classifier.h"
#include "engine/cpu/cpu_device.h"
#include "engine/inference/latency.h"
#include "tests/engine/inference/random_model.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

struct Case {
  std::string genome;
  ImageShape image;
  int classes = 10;
};

std::ostream& operator<<(std::ostream& stream, const Case& one) { return stream << one.genome; }

class Classifiers : public testing::TestWithParam<Case> {
 protected:
  static constexpr int count = 27;
  Model model = random_model(GetParam().genome, GetParam().image, GetParam().classes);
  std::vector<std::uint8_t> pixels = random_pixels(model.image, count);
};

TEST_P(Classifiers, FoldedLayersAgreeWithTheEvaluationPass) {
  const auto device = open_cpu_device(1);
  device->adopt_rules(all_onednn);
  const std::vector<float> expected = make_program_classifier(model, *device)->logits(pixels);
  const std::vector<float> logits = make_classifier(model, *device)->logits(pixels);
  ASSERT_EQ(logits.size(), count * model.class_names.size());
  ASSERT_EQ(expected.size(), logits.size());
  EXPECT_GT(std::abs(expected[0] - expected[model.class_names.size()]), 1e-4) << "the images have no effect";
  for (std::size_t index = 0; index < logits.size(); ++index) {
    ASSERT_NEAR(logits[index], expected[index], 1e-4) << index;
  }
}

TEST_P(Classifiers, NeitherBatchNorCoresChangeABit) {
  const std::vector<float> whole = make_classifier(model, *open_cpu_device(1))->logits(pixels);
  for (const int cores : {2, 3, 6}) {
    const auto device = open_cpu_device(cores);
    const auto classifier = make_classifier(model, *device);
    for (const int images : {1, count, 2, 0, 5}) {
      const std::vector<float> expected(whole.end() - images * std::ssize(model.class_names), whole.end());
      EXPECT_EQ(classifier->logits(std::span(pixels).last(images * model.image.values())), expected)
          << cores << " cores, " << images << " images";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Networks, Classifiers,
    testing::Values(Case{"B16x1-Pmax-B44x2-Pavg-R64x2", {3, 32, 32}}, Case{"R5x1-Pavg-B7x1-F", {1, 13, 9}, 2},
                    Case{"D3x2-D5x2-B19x1", {3, 9, 14}},  // a shortcut that closes the gaps between slices
                    Case{"D6x2-Pmax-D4x3c10-D4x1c40-F", {2, 10, 10}, 37},
                    Case{"B8x1-Pmax-Pmax-B80x1-Pmax-B80x1-Pavg-B96x1", {4, 16, 17}},  // down to one pixel
                    Case{"B12x1-D4x1", {1, 1, 23}}, Case{"S2-C24x2-Pmax-B32x1-C8x1-D4x1", {3, 19, 22}},
                    Case{"S3-D4x2-C6x1-F", {1, 13, 11}}, Case{"S2-B4x1", {1, 8, 8}}));

TEST(Latency, IsMeasuredWithoutAModel) {
  EXPECT_GT(measure_latency(parse_architecture("S2-B8x1-D4x1"), {3, 8, 8}, 2, *open_cpu_device(1)), 0);
}

TEST(Folding, LeavesOnlyTheNormsThatShareTheirInput) {
  const auto norms = [](const std::string& genome) {
    return std::ranges::count_if(fold(random_model(genome, {3, 8, 8}, 2)).layers,
                                 [](const FoldedLayer& layer) { return !layer.scale.empty(); });
  };
  EXPECT_EQ(norms("S2-R8x2-Pmax-B16x2-C8x2"), 0);
  EXPECT_EQ(norms("B16x1-D4x3c8"), 4);
}

TEST(Folding, RefusesTensorsThatDoNotFitTheGenome) {
  const auto refused = [](void (*damage)(std::vector<NamedTensor>&), std::string_view phrase) {
    Model model = random_model("B4x1", {1, 4, 4}, 3);
    damage(model.tensors);
    return refuses([&] { fold(model); }, {phrase});
  };
  EXPECT_TRUE(refused([](auto& tensors) { tensors.pop_back(); }, "lacks tensor classifier.bias"));
  EXPECT_TRUE(refused([](auto& tensors) { tensors.push_back({"spare", {1}, {0}}); }, "spare"));
  EXPECT_TRUE(refused([](auto& tensors) { tensors.back() = {"classifier.bias", {1}, {0}}; }, "needs [3]"));
  EXPECT_TRUE(refused([](auto& tensors) { tensors[0].values[1] = std::numeric_limits<float>::quiet_NaN(); },
                      "conv1.weight holds the value nan"));
  EXPECT_TRUE(refused([](auto& tensors) { tensors[4].values[0] = -1; }, "running_var holds the value -1"));
}

TEST(CpuClassifier, RefusesAModelThatMemoryCannotHold) {
  const FoldedNetwork network = fold(random_model("B16x1", {3, 512, 512}, 2), 4);
  EXPECT_THROW(make_cpu_classifier(network, {.memory_bytes = 20 << 20}), OutOfMemory);
}

TEST(Probabilities, SurviveLogitsWhoseExponentialsOverflow) {
  const std::vector<double> probabilities = probabilities_of(std::vector<float>{1000, 1001, -1000});
  EXPECT_NEAR(probabilities[0], 0.268941421, 1e-9);
  EXPECT_NEAR(probabilities[1], 0.731058579, 1e-9);
  EXPECT_EQ(probabilities[2], 0);
}

}  // namespace
}  // namespace brood
