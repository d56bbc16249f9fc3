#include "ga/genetic/strategy_odds.h"

#include <algorithm>
#include <numeric>

namespace brood {
namespace {

/// Shares in proportion to the rates, except that those which would fall below the floor get the floor.
std::vector<double> shares_with_floor(const std::vector<double>& rates, double floor) {
  std::vector<std::size_t> lowest_first(rates.size());
  std::iota(lowest_first.begin(), lowest_first.end(), 0);
  std::ranges::stable_sort(lowest_first, {}, [&](std::size_t index) { return rates[index]; });
  std::vector<double> shares(rates.size());
  double share_left = 1;
  double rate_left = std::accumulate(rates.begin(), rates.end(), 0.0);
  for (const std::size_t index : lowest_first) {
    shares[index] = std::max(floor, share_left * rates[index] / rate_left);
    share_left -= shares[index];
    rate_left -= rates[index];
  }
  return shares;
}

}  // namespace

StrategyOdds::StrategyOdds(int strategies, double floor)
    : floor_(floor), tallies_(strategies), rates_(strategies, 1.0 / strategies), probabilities_(rates_) {}

void StrategyOdds::count(int strategy, bool success) {
  Tally& tally = tallies_.at(strategy);
  ++tally.trials;
  if (success) ++tally.successes;
}

void StrategyOdds::learn() {
  if (std::ranges::any_of(tallies_, [](const Tally& tally) { return tally.successes > 0; })) {
    for (std::size_t strategy = 0; strategy < tallies_.size(); ++strategy) {
      const Tally& tally = tallies_[strategy];
      if (tally.trials > 0) rates_[strategy] = static_cast<double>(tally.successes) / tally.trials;
    }
    probabilities_ = shares_with_floor(rates_, floor_);
  }
  std::ranges::fill(tallies_, Tally{});
}

}  // namespace brood
