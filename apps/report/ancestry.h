// Where a network came from.
#pragma once

#include "apps/report/search_cards.h"

namespace brood::report {

/// Its parents, their parents and so on, over generations and fitness. Empty if it has none.
Card ancestry_card(const SearchRecord& search, const Individual& winner);

/// The genomes that handed their head down to it, and how each arose.
Card descent_card(const SearchRecord& search, const Individual& winner);

}  // namespace brood::report
