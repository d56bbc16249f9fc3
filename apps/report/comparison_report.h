#pragma once

#include "apps/report/parts/page.h"
#include "ga/run_store.h"

namespace brood::report {

/// Of the replications that have ended.
Page comparison_report(RunStore& store);

}  // namespace brood::report
