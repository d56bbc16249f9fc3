// Conventional networks, fitted to a problem and a size. They found a search, and set the scale of its space.
#pragma once

#include <climits>
#include <functional>
#include <vector>

#include "ga/network/cost.h"
#include "ga/network/species.h"

namespace brood {

struct DesignLimits {
  std::vector<int> stems;  ///< the patches allowed; empty for any
  Range pools{0, INT_MAX};
  int longest = INT_MAX;  ///< in units
  std::function<bool(const Architecture&)> fits = [](const Architecture&) { return true; };
};

/// One network of each design, the safest first. Each takes the stem and the number of pools nearest its own
/// that the limits allow, and is about as near to `work` per image as `fits` allows. Where nothing fits it is
/// the design's smallest.
std::vector<Architecture> designs_for(const Problem& problem, double work, const DesignLimits& limits = {});

/// Units of each kind at the widths of these networks and a little beyond, and all of their own but stems.
std::vector<Unit> units_around(const std::vector<Architecture>& networks);

}  // namespace brood
