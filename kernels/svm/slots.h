// Choices among a working set's slots compare keys: the bits of a float, whose lowest are replaced by a
// slot's tag. One integer maximum then gives the best slot, and negative values and slots that cannot move
// lose to all others.
#pragma once

#include "kernels/svm/team.h"

namespace brood::svm {

BROOD_SHARED int tag_of(int slot, bool movable) {
  return movable ? slot : slot | std::numeric_limits<int>::min();
}
BROOD_SHARED int key_of(float value, int tag) { return (std::bit_cast<int>(value) & -most_members) | tag; }
BROOD_SHARED int slot_of(int key) { return key & (most_members - 1); }

/// The same for values of either sign, at the price of a few more instructions.
BROOD_SHARED int ordered_key_of(float value, int tag) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t ordered = bits ^ (-(bits >> 31) | 1U << 31);
  return (static_cast<int>(ordered >> 1) & -most_members) | tag;
}

/// Only the slot's own thread may call this.
BROOD_SHARED void place_weight(const Bounds& bounds, WorkingSet& set, int slot, double weight) {
  set.weights[slot] = weight;
  set.rise_tags[slot] = tag_of(slot, weight < bounds.upper(set.members[slot]));
  set.fall_tags[slot] = tag_of(slot, weight > bounds.lower(set.members[slot]));
}

}  // namespace brood::svm
