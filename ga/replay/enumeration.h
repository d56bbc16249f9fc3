#pragma once

#include <string>
#include <vector>

#include "ga/network/species.h"

namespace brood {

/// Every legal genome, and so all that the operators can reach. Throws BadInput at once if the units, stems
/// and length allow more than a million sequences, whatever the limits on cost leave of them.
std::vector<std::string> all_genomes(const SearchSpace& space, ImageShape image, int classes);

}  // namespace brood
