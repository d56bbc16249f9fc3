#pragma once

#include "apps/report/parts/page.h"
#include "ga/store/run_store.h"

namespace brood::report {

Page svm_report(RunStore& store);

}  // namespace brood::report
