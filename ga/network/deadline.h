// What a time budget decides by the clock. Each decision is stored before it takes effect, and replayed on
// resume.
#pragma once

#include <optional>

#include "ga/network/plan.h"
#include "ga/store/sitting.h"

namespace brood {

/// Measures the device, plans the run, and reports the time to expect. Under a time budget, of which
/// `started` has used some, it throws BadInput if even the least of the plan cannot fit. With a genome the
/// run only trains that.
SettingValues plan_run(SettingValues values, const Problem& problem, int test_images,
                       const std::optional<Architecture>& genome, Device& device, const Stopwatch& started,
                       Reporter& reporter);

/// Spreads the time left in the budget over the legs of a final training, by the speed of the legs before.
/// After the training comes as much work as `closing_steps` of it. `may_stretch` lets legs grow past their
/// plan.
Pacer pace_to_deadline(double budget, double closing_steps, bool may_stretch, RunStore& store,
                       RunClock& clock);

}  // namespace brood
