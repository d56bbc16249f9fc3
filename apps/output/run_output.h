#pragma once

#include <functional>

#include "apps/output/output.h"
#include "ga/network/run.h"

namespace brood {

/// Shows the progress of `run`, and then returns its result.
Result summarise_run(const std::function<RunResult(Reporter&)>& run);
/// The same, but prints the result.
void report_run(const Arguments& arguments, const std::function<RunResult(Reporter&)>& run);

}  // namespace brood
