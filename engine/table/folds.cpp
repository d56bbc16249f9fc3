#include "engine/table/folds.h"

#include <algorithm>
#include <numeric>

#include "engine/hash.h"
#include "kernels/random.h"

namespace brood {

std::vector<int> stratified_folds(std::span<const int> labels, int folds, std::uint64_t seed) {
  const std::uint64_t key = hash_text("folds", seed);
  std::vector<int> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int row) { return std::pair(labels[row], random_bits(key, row)); });
  std::vector<int> fold_of(labels.size());
  for (int place = 0; place < std::ssize(order); ++place) fold_of[order[place]] = place % folds;
  return fold_of;
}

}  // namespace brood
