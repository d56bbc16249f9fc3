// Times the steady training of a population, with its set-up kept out of the timing.
#pragma once

#include <vector>

#include "apps/bench/workload.h"
#include "engine/device.h"
#include "engine/profiling/timeline.h"
#include "ga/reporter.h"

namespace brood {

struct PopulationBenchmark {
  Workload workload;
  int steps = 0;
  int warmup_steps = 0;
  std::vector<int> lane_counts;
  Timeline* timeline = nullptr;  ///< if set, it is paused except in the timed steps
};

struct PopulationTimes {
  std::vector<double> seconds;  ///< for each lane count
  double setup_seconds = 0;
  int waves = 0;
};

/// Every genome is set up in a lane of its own. Then, for each lane count L, they take turns, costliest first
/// and L at a time, as in a search. A population that does not fit in memory at once is timed in waves, which
/// are added up. Throws if a genome cannot train.
PopulationTimes time_population(const PopulationBenchmark& benchmark, Device& device, Reporter& reporter);

}  // namespace brood
