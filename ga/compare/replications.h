#pragma once

#include "ga/compare/subject.h"

namespace brood {

/// Runs and stores the replications that have not ended, a few at a time. Their searches advance a generation
/// together, so the device gets all their evaluations at once, and one that several need is done once.
/// Throws std::runtime_error if a search's whole first generation fails.
void run_replications(Comparison& comparison, Subject& subject, RunStore& store, RunClock& clock,
                      Reporter& reporter);

}  // namespace brood
