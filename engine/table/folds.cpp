#include "engine/table/folds.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "engine/hash.h"
#include "kernels/random.h"

namespace brood {

std::vector<int> stratified_folds(std::span<const int> labels, int folds, std::uint64_t seed,
                                  std::span<const int> originals) {
  const std::uint64_t key = hash_text("folds", seed);
  std::vector<int> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> copies(labels.size());
  for (const int original : originals) ++copies[original];
  if (!originals.empty()) std::erase_if(order, [&](int row) { return originals[row] != row; });
  std::ranges::stable_sort(
      order, {}, [&](int row) { return std::tuple(labels[row], copies[row], random_bits(key, row)); });
  std::vector<int> fold_of(labels.size());
  for (int place = 0; place < std::ssize(order); ++place) fold_of[order[place]] = place % folds;
  for (int row = 0; row < std::ssize(originals); ++row) fold_of[row] = fold_of[originals[row]];
  return fold_of;
}

std::vector<int> stratified_sample(std::span<const int> labels, int size, std::uint64_t seed) {
  const std::uint64_t key = hash_text("sample", seed);
  std::map<int, std::vector<int>> classes;
  for (int row = 0; row < std::ssize(labels); ++row) classes[labels[row]].push_back(row);
  std::vector<int> sample;
  for (const auto& [label, rows] : classes) {
    const auto count = static_cast<int>(rows.size());
    const auto fewest = std::clamp<std::int64_t>(size / std::ssize(classes) / 2, 1, 100);
    const std::int64_t share = std::llround(1.0 * size * count / static_cast<double>(labels.size()));
    for (int place = 0; place < std::min<std::int64_t>(std::max(share, fewest), count); ++place)
      sample.push_back(rows[permute(random_bits(key, label), place, count)]);
  }
  std::ranges::sort(sample);
  return sample;
}

}  // namespace brood
