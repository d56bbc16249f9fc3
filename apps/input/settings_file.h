#pragma once

#include <string>

#include "ga/settings/setting_table.h"

namespace brood {

/// Reads a TOML file whose keys are the names of settings, with hyphens or underscores. Throws BadInput,
/// naming the line, for an unknown key or a bad value.
SettingValues read_settings_file(const std::string& path, const SettingList& list);

}  // namespace brood
