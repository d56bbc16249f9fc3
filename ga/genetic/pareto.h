#pragma once

#include <cstdint>

#include "ga/genetic/individual.h"

namespace brood {

enum class CostKind : std::uint8_t { flops, parameters, latency };

/// Those that no other matches in both accuracy and cost while beating it in one, cheapest first. Failures,
/// and those whose cost was not measured, are left out. All must have had the same training.
Population pareto_front(Population evaluated, CostKind cost);

}  // namespace brood
