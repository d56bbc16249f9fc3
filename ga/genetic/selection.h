// Choosing parents and survivors.
#pragma once

#include <cstdint>

#include "ga/genetic/individual.h"
#include "ga/genetic/random_stream.h"

namespace brood {

/// The index of the best of `size` different members; of all, if there are fewer.
int tournament(const Population& pool, int size, RandomStream& random);

enum class Survival : std::uint8_t {
  semi_complete,  ///< the k best, k drawn from 1 to half the places; then tournaments among the rest
  tournament,     ///< binary tournaments alone
  best,
  generational,  ///< the offspring replace all but the best few parents
};

/// Fills `places` from the pool, taking no member twice.
Population survivors(Survival rule, Population pool, int places, RandomStream& random);

/// The `elites` best parents, then the best offspring; other parents only if there are too few of those.
Population replace_generation(Population parents, Population offspring, int elites, int places);

}  // namespace brood
