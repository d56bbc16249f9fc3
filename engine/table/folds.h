// Folds and samples that keep the classes' proportions.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace brood {

/// Each row's fold. The folds' sizes, and their counts of any one class, differ by at most 1.
/// With `originals`, as from `find_originals`, that holds for the originals, and copies share their fold.
std::vector<int> stratified_folds(std::span<const int> labels, int folds, std::uint64_t seed,
                                  std::span<const int> originals = {});

/// About `size` rows, ascending, or all if there are no more. A rare class keeps up to 100 of its rows, so
/// that it can still be scored.
std::vector<int> stratified_sample(std::span<const int> labels, int size, std::uint64_t seed);

}  // namespace brood
