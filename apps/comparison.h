// What `brood compare search`, `brood compare svm` and the resuming of either have in common.
#pragma once

#include "apps/output/output.h"
#include "ga/compare/run.h"

namespace brood {

/// `data`, then the options of every comparison.
std::vector<Option> comparison_options(Option data);

void compare(std::string_view kind, const SettingValues& given, const Arguments& arguments);

/// Shows the run's progress, writes replications.csv and report.html into its folder, and prints the result.
void report_comparison(const Arguments& arguments, const std::filesystem::path& folder,
                       const std::function<Comparison(Reporter&)>& run);

}  // namespace brood
