// Random choices that depend only on a seed and on what they are for.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/random.h"

namespace brood {

class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::string_view purpose, int index = 0) : key_(random_bits(seed, index)) {
    for (const unsigned char letter : purpose) key_ = random_bits(key_, letter);
  }

  std::uint64_t bits() { return random_bits(key_, counter_++); }
  /// In [0, bound).
  int below(std::size_t bound) { return random_below(bits(), static_cast<int>(bound)); }
  /// In [0, 1).
  double unit() { return random_unit(bits()); }
  bool chance(double probability) { return unit() < probability; }

  /// `count` different numbers in [0, bound), in the order drawn; all of them if there are fewer.
  std::vector<int> distinct_below(std::size_t bound, std::size_t count) {
    std::vector<int> drawn;
    std::set<int> taken;
    while (drawn.size() < count && drawn.size() < bound) {
      int number = below(bound - drawn.size());
      for (const int earlier : taken) number += static_cast<int>(number >= earlier);
      taken.insert(number);
      drawn.push_back(number);
    }
    return drawn;
  }

 private:
  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

/// Draws indices in proportion to their weights, each at most once, in logarithmic time.
class Roulette {
 public:
  explicit Roulette(std::span<const double> weights)
      : first_leaf_(std::bit_ceil(weights.size())), sums_(2 * first_leaf_) {
    std::ranges::copy(weights, std::span(sums_).subspan(first_leaf_).begin());
    for (std::size_t node = first_leaf_ - 1; node > 0; --node) add_up(node);
  }

  /// Nothing once no positive weight is left.
  std::optional<int> take(RandomStream& random) {
    double point = random.unit() * sums_[1];
    if (sums_[1] == 0) return std::nullopt;
    std::size_t leaf = 1;
    while (leaf < first_leaf_) {
      leaf *= 2;
      if (point >= sums_[leaf] && sums_[leaf + 1] > 0) point -= sums_[leaf++];
    }
    sums_[leaf] = 0;
    for (std::size_t node = leaf / 2; node > 0; node /= 2) add_up(node);
    return static_cast<int>(leaf - first_leaf_);
  }

 private:
  void add_up(std::size_t node) { sums_[node] = sums_[2 * node] + sums_[2 * node + 1]; }

  std::size_t first_leaf_;
  std::vector<double> sums_;  ///< a binary tree whose root is at 1, and whose leaves are the weights
};

/// Draws among the legal moves without listing them first: spins the roulette until `attempt(index)` gives
/// something. So it always ends, and gives nothing only if no move is legal.
template <class Attempt>
auto draw_legal(const std::vector<double>& weights, RandomStream& random, Attempt attempt)
    -> decltype(attempt(0)) {
  Roulette roulette(weights);
  while (const std::optional<int> index = roulette.take(random)) {
    if (auto result = attempt(*index)) return result;
  }
  return std::nullopt;
}

}  // namespace brood
