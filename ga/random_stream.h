// Random choices that depend only on a seed and on what they are for.
#pragma once

#include <cstdint>
#include <numeric>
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
  bool chance(double probability) { return random_unit(bits()) < probability; }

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

  /// An index, drawn in proportion to its weight; nothing if no weight is positive.
  std::optional<int> roulette(std::span<const double> weights) {
    double point = random_unit(bits()) * std::accumulate(weights.begin(), weights.end(), 0.0);
    std::optional<int> chosen;
    for (int index = 0; index < std::ssize(weights) && point >= 0; ++index) {
      if (weights[index] > 0) chosen = index;
      point -= weights[index];
    }
    return chosen;
  }

 private:
  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

/// Draws among the legal moves without listing them first: spins the roulette, and strikes out each move for
/// which `attempt(index)` gives nothing. So it always ends, and gives nothing only if no move is legal.
template <class Attempt>
auto draw_legal(std::vector<double> weights, RandomStream& random, Attempt attempt) -> decltype(attempt(0)) {
  while (const std::optional<int> index = random.roulette(weights)) {
    if (auto result = attempt(*index)) return result;
    weights[*index] = 0;
  }
  return std::nullopt;
}

}  // namespace brood
