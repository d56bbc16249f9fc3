// Conventional networks, fitted to a problem and a size. They found a search, and set the scale of its space.
#pragma once

#include <functional>
#include <vector>

#include "ga/cost.h"

namespace brood {

/// The patch that brings an image's sides down to about 32.
int usual_patch(ImageShape image);

/// One network of each design, the safest first, and each about as near to `work` per image as `fits` allows.
/// Where nothing fits it is the design's smallest.
std::vector<Architecture> designs_for(const Problem& problem, double work,
                                      const std::function<bool(const Architecture&)>& fits);

/// Units of each kind at the widths of these networks and a little beyond, and all of their own but stems.
std::vector<Unit> units_around(const std::vector<Architecture>& networks);

}  // namespace brood
