#include "engine/recipe.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "kernels/formulas.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

float rate_at(const Schedule& schedule, std::int64_t step) { return learning_rate(schedule, {.step = step}); }

TEST(Recipe, AnEpochIsWholeBatches) {
  const Recipe recipe{.batch = 128, .epochs = 3};
  EXPECT_EQ(recipe.steps(129), 3);
  EXPECT_EQ(recipe.steps(45000), 3 * 351);
  EXPECT_EQ(recipe.steps(5), 3);
  EXPECT_EQ(program_options(recipe, 5).batch, 5);
}

TEST(Recipe, TheSteppedScheduleIsThePapersAt350Epochs) {
  const Schedule schedule =
      program_options({.epochs = 350, .schedule = ScheduleShape::steps}, 45000).schedule;
  for (int step = 0; step < 350 * 351; ++step) {
    const int epoch = step / 351;
    const float expected = epoch < 1 ? 0.01F : epoch < 149 ? 0.1F : epoch < 249 ? 0.01F : 0.001F;
    ASSERT_FLOAT_EQ(rate_at(schedule, step), expected) << step;
  }
}

TEST(Recipe, TheSteppedScheduleShrinksWithTheEpochs) {
  const Schedule schedule = program_options({.batch = 1, .schedule = ScheduleShape::steps}, 700).schedule;
  EXPECT_FLOAT_EQ(rate_at(schedule, 1), 0.01F);
  EXPECT_FLOAT_EQ(rate_at(schedule, 297), 0.1F);
  EXPECT_FLOAT_EQ(rate_at(schedule, 298), 0.01F);
  EXPECT_FLOAT_EQ(rate_at(schedule, 498), 0.001F);
}

TEST(Recipe, WarmsUpAndThenDecays) {
  Recipe recipe{.batch = 1, .rate = 1, .warmup = 0.2F};
  const Schedule linear = program_options(recipe, 1000).schedule;
  recipe.schedule = ScheduleShape::cosine;
  const Schedule cosine = program_options(recipe, 1000).schedule;
  for (int step = 0; step < 1000; ++step) {
    const double rising = (step + 1) / 201.0;
    const double done = (step - 200) / 800.0;
    ASSERT_NEAR(rate_at(linear, step), step < 200 ? rising : 1 - done, 1e-6);
    ASSERT_NEAR(rate_at(cosine, step), step < 200 ? rising : (1 + std::cos(std::numbers::pi * done)) / 2,
                1e-3);
  }
}

TEST(Recipe, EveryStepOfAShortTrainingLearns) {
  for (const char* shape : {"steps", "linear", "cosine"}) {
    for (const float warmup : {0.0F, 0.3F, 1.0F}) {
      for (int steps = 1; steps < 50; ++steps) {
        const Recipe recipe{.epochs = 1.0 * steps, .schedule = parse_schedule_shape(shape), .warmup = warmup};
        const Schedule schedule = program_options(recipe, 5).schedule;
        for (int step = 0; step < steps; ++step) {
          const float rate = rate_at(schedule, step);
          ASSERT_TRUE(rate > 0 && rate <= 0.100001F) << to_string(recipe) << " step " << step;
        }
      }
    }
  }
}

TEST(Recipe, RefusesSettingsByName) {
  EXPECT_TRUE(refuses([] { validate(Recipe{.batch = 0}); }, {"batch"}));
  EXPECT_TRUE(refuses([] { validate(Recipe{.epochs = 0}); }, {"epochs"}));
  EXPECT_TRUE(refuses([] { validate(Recipe{.rate = INFINITY}); }, {"rate"}));
  EXPECT_TRUE(refuses([] { validate(Recipe{.momentum = NAN}); }, {"momentum"}));
  EXPECT_TRUE(refuses([] { validate(Recipe{.padding = -1}); }, {"padding"}));
  EXPECT_TRUE(refuses([] { parse_schedule_shape("cosin"); }, {"cosin'", "linear"}));
}

TEST(Recipe, ItsTextTellsNeighbouringRatesApart) {
  EXPECT_NE(to_string(Recipe{.rate = 0.1F}), to_string(Recipe{.rate = std::nextafter(0.1F, 1.0F)}));
}

}  // namespace
}  // namespace brood
