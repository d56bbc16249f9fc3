// What only a run on networks has to show. A card is empty if there is nothing for it.
#pragma once

#include "apps/report/search_cards.h"
#include "ga/genetic/pareto.h"

namespace brood::report {

/// Accuracy against a cost, with the Pareto front.
Card front_card(const SearchRecord& search, CostKind cost, const Individual& winner,
                const std::string& accuracy_name);
Card race_card(const std::vector<Round>& rounds, const std::string& winner);
Card learning_curve_card(const FinalResult& result);
Card mistakes_card(const FinalResult& result, ImageShape image, const std::vector<std::string>& classes);

}  // namespace brood::report
