// Sizes a search and its final training to an amount of work and to the data: see docs/time-budget.md.
// Nothing here reads the clock. A time budget only decides the amount of work.
#pragma once

#include <functional>
#include <optional>

#include "ga/cost.h"
#include "ga/settings.h"

namespace brood {

/// Seconds to classify one image.
using MeasureLatency = std::function<double(const Architecture&)>;

/// Replaces each `auto` that concerns the search as a whole. `values` must be complete. Without `latency`
/// the designs ignore `max-latency`. Throws BadInput, also for a founder that breaks a given limit.
SettingValues plan_search(SettingValues values, const Problem& problem, const MeasureLatency& latency = {});

/// For a search of that many evaluations.
int suited_population(double evaluations);

// The rest takes planned settings.

std::vector<std::string> first_population(const Settings& settings, const Problem& problem);

/// The work per image of the network that is expected to make the most of the final training.
double ideal_size(const Settings& settings, const Problem& problem);

/// For a network of that work per image.
double final_epochs(const Settings& settings, const Problem& problem, double size);

/// An evaluation's accuracy, marked down if the final training can give this network fewer epochs than one of
/// the ideal size, and up if more.
double fitness_of(double accuracy, const Settings& settings, const Problem& problem, double size);

struct RaceRound {
  int entrants = 0;
  double epochs = 0;
};

std::vector<RaceRound> race_rounds(const Settings& settings);

/// What the parts of a run are expected to take, on one device of those that share them.
struct Forecast {
  double generation = 0;
  double race = 0;
  double final_training = 0;
  double size = 0;  ///< the work per image of a typical network
};

/// With a genome, of training only that.
Forecast forecast(const Settings& settings, const Problem& problem,
                  const std::optional<Architecture>& genome);

}  // namespace brood
