#pragma once

#include "apps/report/parts/page.h"
#include "ga/run_store.h"

namespace brood::report {

Page svm_report(RunStore& store);

}  // namespace brood::report
