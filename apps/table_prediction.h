// `brood predict` for a support vector machine.
#pragma once

#include <filesystem>

#include "apps/command.h"

namespace brood {

/// Prints a label for each row of each table in INPUT.
void predict_tables(const std::filesystem::path& model_path, const Arguments& arguments);

}  // namespace brood
