#pragma once

#include "apps/report/parts/page.h"
#include "ga/store/run_store.h"

namespace brood::report {

/// The report of a search in a replay table.
Page replay_report(RunStore& store);

/// The report of the making of one.
Page tabulation_report(RunStore& store);

}  // namespace brood::report
