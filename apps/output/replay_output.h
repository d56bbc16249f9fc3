// These show a run's progress, write its report, and print its result.
#pragma once

#include "apps/command.h"
#include "ga/replay/search.h"
#include "ga/replay/tabulation.h"

namespace brood {

void report_tabulation(const Arguments& arguments, const std::filesystem::path& folder,
                       const std::function<Tabulation(Reporter&)>& run);
void report_replay(const Arguments& arguments, const std::filesystem::path& folder,
                   const std::function<ReplayResult(Reporter&)>& run);

}  // namespace brood
