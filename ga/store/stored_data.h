// Where a run's data is, and whether it is still the same.
#pragma once

#include <filesystem>
#include <string>

#include "ga/store/run_store.h"

namespace brood {

/// `moved`, or if that is empty where the run last found its data.
std::filesystem::path data_path(RunStore& store, const std::filesystem::path& moved);

/// Throws BadInput unless the fingerprint is the run's. Remembers where the data has moved to.
void accept_data(RunStore& store, const std::filesystem::path& moved, const std::string& fingerprint);

}  // namespace brood
