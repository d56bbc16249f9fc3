#pragma once

#include <vector>

#include "engine/svm/model.h"
#include "engine/table/data_table.h"
#include "ga/reporter.h"

namespace brood {

/// Reads a table with the columns C and gamma, and optionally p, degree, r and scale, whose defaults are 1,
/// 3, 0 and 1. Notes the other columns. Throws BadInput, naming the line.
std::vector<svm::Setting> read_svm_setting_list(const std::filesystem::path& path, Reporter& reporter);

}  // namespace brood
