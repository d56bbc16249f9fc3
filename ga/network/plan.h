// Sizes a search and its final training to an amount of work and to the data: see docs/time-budget.md.
// Nothing here reads the clock. A time budget only decides the amount of work.
#pragma once

#include <functional>

#include "ga/network/forecast.h"
#include "ga/reporter.h"

namespace brood {

/// Seconds to classify one image.
using MeasureLatency = std::function<double(const Architecture&)>;

/// Replaces each `auto` that concerns the search as a whole. `values` must be complete. Without `latency`
/// the designs ignore `max-latency`. Throws BadInput, also for a founder that is past a given limit on cost.
SettingValues plan_search(SettingValues values, const Problem& problem, const MeasureLatency& latency = {});
/// The same, and reports each design that it leaves out.
SettingValues plan_search(SettingValues values, const Problem& problem, const MeasureLatency& latency,
                          Reporter& reporter);

/// Replaces a `population` of `auto`, for a search of that many evaluations.
void suit_population(SettingValues& values, int evaluations);

/// Throws BadInput if `start-from` lists more than the population.
void require_room_for_founders(const Settings& settings);

}  // namespace brood
