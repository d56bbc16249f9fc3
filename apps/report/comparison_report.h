#pragma once

#include "apps/report/parts/page.h"
#include "ga/store/run_store.h"

namespace brood::report {

/// Of the replications that have ended.
Page comparison_report(RunStore& store);

}  // namespace brood::report
