#include "ga/statistics/ranks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace brood {

std::vector<double> ranks_of(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) + (end - sorted.begin()) + 1) / 2);
  }
  return ranks;
}

std::optional<double> rank_correlation(std::span<const double> first, std::span<const double> second) {
  const auto centred_ranks = [](std::span<const double> values) {
    std::vector<double> ranks = ranks_of(values);
    for (double& rank : ranks) rank -= static_cast<double>(ranks.size() + 1) / 2;
    return ranks;
  };
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const std::vector<double> x = centred_ranks(first);
  const std::vector<double> y = centred_ranks(second);
  const double spread = std::sqrt(dot(x, x) * dot(y, y));
  return spread > 0 ? std::optional(dot(x, y) / spread) : std::nullopt;
}

}  // namespace brood
