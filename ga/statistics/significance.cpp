#include "ga/statistics/significance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

#include "ga/statistics/distributions.h"
#include "ga/statistics/ranks.h"

namespace brood {
namespace {

/// Over all choices of signs. Ranks are whole or end in a half, so they are counted in halves.
double exact_signed_rank_p(std::span<const double> ranks, double lesser_sum) {
  std::vector<double> chances(std::lround(2 * lesser_sum) + 1);
  chances[0] = 1;
  for (const double rank : ranks) {
    const std::ptrdiff_t halves = std::lround(2 * rank);
    for (std::ptrdiff_t sum = std::ssize(chances) - 1; sum >= 0; --sum)
      chances[sum] = (chances[sum] + (sum >= halves ? chances[sum - halves] : 0)) / 2;
  }
  return std::min(1.0, 2 * std::accumulate(chances.begin(), chances.end(), 0.0));
}

double wilcoxon_p(std::span<const double> differences) {
  constexpr std::size_t most_exact = 50;
  constexpr std::size_t most_exact_with_ties = 13;
  std::vector<double> signed_sizes(differences.begin(), differences.end());
  std::erase(signed_sizes, 0.0);
  if (signed_sizes.empty()) return 1;
  std::vector<double> sizes(signed_sizes.size());
  std::ranges::transform(signed_sizes, sizes.begin(), [](double value) { return std::abs(value); });
  const std::vector<double> ranks = ranks_of(sizes);

  double positive = 0;
  double negative = 0;
  double squares = 0;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    (signed_sizes[index] > 0 ? positive : negative) += ranks[index];
    squares += ranks[index] * ranks[index];
  }
  const bool has_ties = std::set(sizes.begin(), sizes.end()).size() < differences.size();
  if (differences.size() <= (has_ties ? most_exact_with_ties : most_exact))
    return exact_signed_rank_p(ranks, std::min(positive, negative));
  return normal_p_value((positive - negative) / std::sqrt(squares));
}

}  // namespace

PairedTests paired_tests(std::span<const double> first, std::span<const double> second) {
  if (first.size() != second.size()) throw std::invalid_argument("paired samples must be equally long");
  std::vector<double> differences(first.size());
  std::ranges::transform(first, second, differences.begin(),
                         [](double one, double other) { return std::round((one - other) * 1e12) / 1e12; });
  PairedTests tests{summary_of(differences)};
  for (const double difference : differences)
    ++(difference > 0 ? tests.wins : (difference < 0 ? tests.losses : tests.ties));

  const auto count = static_cast<double>(differences.size());
  if (tests.difference.deviation > 0) {
    tests.effect_size = tests.difference.mean / tests.difference.deviation;
    tests.t_p = student_p_value(*tests.effect_size * std::sqrt(count), count - 1);
  } else if (tests.difference.mean != 0) {
    tests.t_p = 0;
  }
  tests.wilcoxon_p = wilcoxon_p(differences);

  const double first_deviation = summary_of(first).deviation;
  if (const double second_deviation = summary_of(second).deviation; second_deviation > 0) {
    tests.variance_ratio = std::pow(first_deviation / second_deviation, 2);
    tests.variance_p = fisher_p_value(*tests.variance_ratio, count - 1, count - 1);
  } else if (first_deviation > 0) {
    tests.variance_p = 0;
  }
  return tests;
}

std::vector<double> holm_corrected(std::span<const double> p_values) {
  std::vector<std::size_t> smallest_first(p_values.size());
  std::iota(smallest_first.begin(), smallest_first.end(), 0);
  std::ranges::sort(smallest_first, {}, [&](std::size_t index) { return p_values[index]; });
  std::vector<double> corrected(p_values.size());
  auto left = static_cast<double>(p_values.size());
  double largest = 0;
  for (const std::size_t index : smallest_first) {
    largest = std::max(largest, std::min(1.0, left-- * p_values[index]));
    corrected[index] = largest;
  }
  return corrected;
}

}  // namespace brood
