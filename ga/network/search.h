// The search of a stored run: generations of short trainings, then a race between the fittest.
#pragma once

#include "engine/data/data_set.h"
#include "ga/network/settings.h"
#include "ga/store/sitting.h"

namespace brood {

/// What a sitting of a network run works with. `settings` are planned.
struct RunContext {
  const Settings& settings;
  const DataSet& data;
  const Hardware& hardware;
  RunStore& store;
  RunClock& clock;
  Reporter& reporter;
};

/// Goes on from wherever the store stands. The winner has the score of its last training, and none if a time
/// budget ran out before any ended. Throws std::runtime_error if the whole first generation fails.
Individual search_networks(const RunContext& run);

}  // namespace brood
