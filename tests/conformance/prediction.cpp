// Prediction from a model file's tensors, on every back end.
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/inference/classifier.h"
#include "tests/conformance/test_device.h"
#include "tests/engine/inference/random_model.h"
#include "tests/reference/reference_device.h"

namespace brood::conformance {
namespace {

TEST(Prediction, MatchesTheReferenceOverSeveralCalls) {
  const std::unique_ptr<Device> device = open_test_device();
  if (!device) GTEST_SKIP() << "no such device here";
  device->adopt_rules(test_plan().variants.front().rules);
  const Model model = random_model("S2-C6x1-D3x1-Pmax-B9x1-F", {3, 5, 4}, 5);
  const std::vector<std::uint8_t> pixels = random_pixels(model.image, 131);
  const std::vector<float> expected =
      make_program_classifier(model, *reference::open_reference_device({}))->logits(pixels);
  const double tolerance = device->target(Sharing::alone).element_bytes == 4 ? 1e-4 : 3e-2;

  const auto classifier = make_classifier(model, *device);
  for (const std::size_t count : {131, 1}) {
    const std::vector<float> logits =
        classifier->logits(std::span(pixels).last(count * model.image.values()));
    ASSERT_EQ(logits.size(), count * model.class_names.size());
    const auto wanted = std::span(expected).last(logits.size());
    for (std::size_t index = 0; index < logits.size(); ++index) {
      ASSERT_NEAR(logits[index], wanted[index], tolerance) << count << " images, logit " << index;
    }
  }
}

TEST(Prediction, GivesNoFiniteLogitsToAnImageThatOverflows) {
  const std::unique_ptr<Device> device = open_test_device();
  if (!device) GTEST_SKIP() << "no such device here";
  device->adopt_rules(test_plan().variants.front().rules);
  Model model = random_model("C8x1-C8x1", {1, 3, 3}, 2);
  // Images of the mean colour stay small, and white ones pass the range of fp16 in the first norm.
  model.normalisation = {{0}, {0.01F}};
  std::ranges::fill(
      std::ranges::find(model.tensors, "units.0.layers.0.norm.weight", &NamedTensor::name)->values, 100);
  constexpr int images = 5;
  constexpr int white = 3;
  std::vector<std::uint8_t> pixels(images * model.image.values());
  std::fill_n(&pixels[white * model.image.values()], model.image.values(), 255);

  const std::vector<float> logits = make_classifier(model, *device)->logits(pixels);
  ASSERT_EQ(logits.size(), 2 * images);
  const bool half_precision = device->target(Sharing::alone).element_bytes == 2;
  for (int index = 0; index < 2 * images; ++index)
    EXPECT_EQ(std::isfinite(logits[index]), !half_precision || index / 2 != white) << index;
}

}  // namespace
}  // namespace brood::conformance
