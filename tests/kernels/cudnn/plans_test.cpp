// cuDNN plans for a described card, so these tests need no device.

#include "kernels/cudnn/plans.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "engine/program/program.h"
#include "ga/genetic/evolve.h"
#include "ga/network/plan.h"
#include "ga/network/species.h"

namespace brood::cudnn {
namespace {

PlanTarget described_card(int capability, int multiprocessors, int shared_bytes) {
  const std::string text = nlohmann::json{
      {"deviceVer", capability * 10},
      {"deviceName", "described"},
      {"multiProcessorCount", multiprocessors},
      {"maxSharedMemoryPerBlockOptin", shared_bytes},
      {"maxSharedMemoryPerBlock", 48 << 10},
      {"reservedSharedMemoryPerBlock", 1 << 10},
      {"maxRegistersPerSM", 1 << 16},
      {"regsPerBlock", 1 << 16},
      {"warpSize", 32},
      {"maxCtasPerSM", 32},
      {"maxThreadsPerBlock", 1024},
      {"maxThreadsPerSM", 2048},
      {"maxBlockSize", {1024, 1024, 64}},
      {"maxGridSize", {0x7fffffff, 0xffff, 0xffff}},
      {"totalGlobalMem", std::int64_t{80} << 30},
      {"l2CacheSize", 40 << 20},
      {"smClockRateKHz", 1'700'000},
      {"memClockRateKHz", 2'000'000},
      {"supportCoopLaunch", 1},
      {"pciDeviceId", 0},
      {"isTccDriver", 0},
      {"cudaDeviceId", 0},
      {"driverVer",
       CUDART_VERSION}}.dump();
  return {nullptr,
          Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
              .set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(text), text.data())
              .finish()};
}

PlanTarget hopper() { return described_card(90, 132, 227 << 10); }
PlanTarget ampere() { return described_card(80, 108, 163 << 10); }

/// Of the first population of a search on 3×32×32 images.
std::set<ConvolutionShape> shapes_of(const std::string& preset) {
  const ImageShape image{3, 32, 32};
  const Problem problem{.image = image, .gpu = true};
  std::set<ConvolutionShape> shapes;
  const Target target{.element_bytes = 2, .needs = [&](const ConvolutionShape& shape) {
                        shapes.insert(shape);
                        return ConvolutionNeeds{};
                      }};
  const Settings settings = parse_settings(plan_search(with_preset({}, preset), problem));
  for (const std::string& genome : first_population(settings, problem))
    compile(parse_architecture(genome), {image, 10}, target);
  return shapes;
}

class PresetShapes : public testing::TestWithParam<std::string> {};

TEST_P(PresetShapes, GetAPlanForEachPass) {
  const PlanTarget card = hopper();
  const std::set<ConvolutionShape> shapes = shapes_of(GetParam());
  EXPECT_GT(shapes.size(), 10);
  for (const ConvolutionShape& shape : shapes) {
    for (const Pattern pattern : {Pattern::forward, Pattern::data_gradient, Pattern::weight_gradient}) {
      EXPECT_NO_THROW(Plans(card, pattern, shape).plan(0));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Presets, PresetShapes, testing::Values("quick", "fast", "paper"),
                         [](const auto& info) { return info.param; });

TEST(ExtremeShapes, GetAPlanForEachPass) {
  for (const PlanTarget& card :
       {hopper(), ampere(), described_card(86, 84, 99 << 10), described_card(89, 128, 99 << 10),
        described_card(100, 148, 227 << 10), described_card(120, 170, 99 << 10)}) {
    for (const ConvolutionShape& shape : {ConvolutionShape{128, 224, 224, 256, 256, 3},
                                          {15, 4096, 4096, 8, 8, 3},
                                          {2, 1, 1, 16384, 4096, 3},
                                          {16384, 8, 8, 8, 8, 1},
                                          {2, 1, 4000, 8, 1024, 3}}) {
      for (const Pattern pattern : {Pattern::forward, Pattern::data_gradient, Pattern::weight_gradient}) {
        for (const Heuristics first : {Heuristics::fastest, Heuristics::fallback})
          EXPECT_NO_THROW(Plans(card, pattern, shape, first).plan(0)) << static_cast<int>(pattern);
      }
    }
  }
}

TEST(FusedPatterns, HavePrecompiledEngines) {
  for (const PlanTarget& card : {hopper(), ampere()}) {
    for (const ConvolutionShape& shape : {ConvolutionShape{128, 32, 32, 128, 128, 3, true},
                                          {7, 5, 9, 24, 48, 1, true},
                                          {128, 16, 16, 8, 64, 3, false}}) {
      for (const Pattern pattern :
           {Pattern::fused_forward, Pattern::fused_data_gradient, Pattern::fused_weight_gradient}) {
        EXPECT_NO_THROW(Plans(card, pattern, shape).plan(engine_choices - 1)) << static_cast<int>(pattern);
      }
    }
  }
}

}  // namespace
}  // namespace brood::cudnn
