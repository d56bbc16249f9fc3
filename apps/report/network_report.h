#pragma once

#include "apps/report/parts/page.h"
#include "ga/store/run_store.h"

namespace brood::report {

/// The report of a `search` or a `train`.
Page network_report(RunStore& store);

}  // namespace brood::report
