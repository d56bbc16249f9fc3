#include "engine/table/folds.h"

#include <algorithm>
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

}  // namespace brood
