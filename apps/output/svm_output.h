// What the commands print of support vector machines.
#pragma once

#include <filesystem>
#include <functional>

#include "apps/output/output.h"
#include "ga/svm/run.h"

namespace brood {

/// The columns C, gamma, p, degree, r and scale, with null for what has no effect.
std::vector<std::string> setting_columns();
std::vector<Cell> setting_cells(const svm::Setting& setting);

/// Runs with progress on standard error, then prints the result.
void report_svm_run(const Arguments& arguments, const std::filesystem::path& folder,
                    const std::function<SvmResult(Reporter&)>& run);

Table svm_history(RunStore& store, bool repeats);

}  // namespace brood
