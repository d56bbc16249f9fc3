#pragma once

#include "apps/report/search_cards.h"
#include "ga/svm/space.h"

namespace brood::report {

/// Every setting that was tried, over C and gamma, coloured by its fitness. A polynomial kernel has its
/// degree in place of gamma.
Card landscape_card(const SearchRecord& search, const SvmSpace& space, const GeneOptions& genes,
                    const Individual* winner);

}  // namespace brood::report
