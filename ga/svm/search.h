// A search for a support vector machine's settings. It knows neither data nor a run's folder.
#pragma once

#include "ga/genetic/evolve.h"
#include "ga/svm/settings.h"

namespace brood {

/// More or fewer than the settings' `generations` if a grid needs that many.
int planned_generations(const SvmSettings& settings);

/// `evolve`, by the settings' algorithm and operators. A bred generation's `strategy_probabilities` are the
/// rates of "crossover" and "mutation" at which it was bred.
Generation search_svm(const SvmSettings& settings, const SvmSpace& space, const Evaluate& evaluate,
                      const Observe& observe);

}  // namespace brood
