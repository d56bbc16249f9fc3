#pragma once

#include "ga/network/cost.h"

namespace brood {

/// Work per second, as cost.h counts it, in about `seconds` of training a conventional network on noise.
double measure_speed(Device& device, const Problem& problem, double seconds);

}  // namespace brood
