#pragma once

#include <optional>
#include <span>
#include <vector>

namespace brood {

/// From 1 for the smallest. Equal values share the mean of their ranks.
std::vector<double> ranks_of(std::span<const double> values);

/// Spearman's correlation of paired values; nothing if either side is constant.
std::optional<double> rank_correlation(std::span<const double> first, std::span<const double> second);

}  // namespace brood
