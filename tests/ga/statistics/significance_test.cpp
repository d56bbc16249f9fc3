#include "ga/statistics/significance.h"

#include <gtest/gtest.h>

#include <cmath>

namespace brood {
namespace {

using Sample = std::vector<double>;

Sample fixed_sample(int size, int square, int step, int levels, double shift) {
  Sample values(size);
  for (int index = 0; index < size; ++index)
    values[index] = (index * index * square + index * step) % levels + shift;
  return values;
}

struct Case {
  const char* name;
  int size, square, step, levels;
  double shift;
  double t_p, low, high, effect_size, wilcoxon_p, variance_p;
};

// From SciPy 1.17.1: ttest_rel and its confidence_interval, wilcoxon, and twice the lesser tail of f.
// clang-format off
constexpr Case cases[] = {
    {"Two", 2, 3, 1, 101, 1.5, 0.5825711997, -87.59033079, 77.59033079, -0.5439282932, 1, 0.2942337759},
    {"Small", 6, 7, 3, 101, 9.5, 0.5681098008, -20.32660094, 32.9932676, 0.249303905, 0.625, 0.5624923696},
    {"SmallWithTiesAndZeros", 13, 3, 1, 7, 1, 0.08858058284, -3.012445812, 0.2432150426, -0.5140060592, 0.08984375, 0.03228720889},
    {"JustPastExactTies", 14, 3, 1, 7, 1, 0.05987894892, -2.925906044, 0.06876318708, -0.5508672392, 0.05826861009, 0.02527522181},
    {"Thirty", 30, 37, 11, 1009, 120.25, 0.242719598, -57.59583298, 218.695833, 0.2177254548, 0.3598779272, 0.993554025},
    {"ThirtyWithTiesAndZeros", 30, 5, 2, 11, 1, 0.1159210192, -2.56359409, 0.2969274229, -0.2958856417, 0.1313583574, 0.07759162762},
    {"LargestExact", 50, 371, 115, 100003, 9000.25, 0.001209283452, 5806.775592, 22159.96441, 0.4860250595, 1.314969467e-09, 0.8496123722},
    {"JustPastExact", 51, 371, 115, 100003, 9000.25, 0.001374329114, 5534.565327, 21635.5033, 0.474612408, 1.607786148e-07, 0.8405092604},
    {"Large", 400, 37, 11, 1009, 130, 8.188743641e-09, 80.95142736, 162.0535726, 0.2945237521, 4.468515839e-08, 0.6079801529},
};
// clang-format on

TEST(Significance, AgreesWithSciPy) {
  for (const Case& known : cases) {
    SCOPED_TRACE(known.name);
    const Sample one = fixed_sample(known.size, known.square, known.step, known.levels, known.shift);
    const Sample other = fixed_sample(known.size, known.square + 6, known.step + 7, known.levels + 2, 0);
    const PairedTests tests = paired_tests(one, other);
    EXPECT_NEAR(tests.t_p / known.t_p, 1, 1e-8);
    EXPECT_NEAR(tests.difference.low / known.low, 1, 1e-8);
    EXPECT_NEAR(tests.difference.high / known.high, 1, 1e-8);
    EXPECT_NEAR(tests.effect_size.value() / known.effect_size, 1, 1e-8);
    EXPECT_NEAR(tests.wilcoxon_p / known.wilcoxon_p, 1, 1e-8);
    EXPECT_NEAR(tests.variance_p / known.variance_p, 1, 1e-8);

    const PairedTests exchanged = paired_tests(other, one);
    EXPECT_NEAR(exchanged.wilcoxon_p / known.wilcoxon_p, 1, 1e-8);
    EXPECT_EQ(exchanged.losses, tests.wins);
  }
}

TEST(Significance, SamplesWithNoSpreadGiveNumbers) {
  const Sample flat(7, 0.7);
  const PairedTests same = paired_tests(flat, flat);
  EXPECT_EQ(std::tuple(same.t_p, same.wilcoxon_p, same.variance_p, same.ties), std::tuple(1, 1, 1, 7));
  EXPECT_FALSE(same.effect_size || same.variance_ratio);

  const Sample rising{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7};
  EXPECT_EQ(paired_tests(rising, flat).variance_p, 0);
  EXPECT_EQ(paired_tests(flat, rising).variance_p, 0);
}

TEST(Significance, DifferencesThatOnlyRoundingTellsApartAreEqual) {
  const PairedTests tests = paired_tests(Sample{0.2, 0.3, 0.8, 0.9}, Sample{0.1, 0.2, 0.7, 0.8});
  EXPECT_EQ(tests.difference.deviation, 0);
  EXPECT_EQ(tests.t_p, 0);
  EXPECT_EQ(tests.wilcoxon_p, 2.0 / 16);
}

TEST(Significance, RefusesWhatIsNoSample) {
  EXPECT_THROW(paired_tests(Sample{1}, Sample{2}), std::invalid_argument);
  EXPECT_THROW(paired_tests(Sample{1, 2}, Sample{1, 2, 3}), std::invalid_argument);
  EXPECT_THROW(paired_tests(Sample{1, NAN}, Sample{1, 2}), std::invalid_argument);
}

TEST(Significance, HolmStepsDownAndNeverFalls) {
  // In order: 5 × 0.005, 4 × 0.01, 3 × 0.011 raised to the one before, 2 × 0.6 cut at 1, and 0.7 raised to
  // that.
  const Sample corrected = holm_corrected(Sample{0.6, 0.011, 0.005, 0.7, 0.01});
  const Sample expected{1, 0.04, 0.025, 1, 0.04};
  for (std::size_t index = 0; index < expected.size(); ++index)
    EXPECT_DOUBLE_EQ(corrected.at(index), expected[index]);
}

}  // namespace
}  // namespace brood
