// Options that several commands share.
#pragma once

#include <initializer_list>

#include "apps/command.h"
#include "ga/hardware.h"
#include "ga/network/settings.h"

namespace brood {

inline constexpr int max_lanes = 256;

Option data_option();
/// The same, or a replay table.
Option searchable_data_option();
Option out_option();
Option genomes_option();
Option device_option();
Option one_device_option();
Option lanes_option();
Option input_option();
Option classes_option();

/// `options`, then --config and a flag for each setting of these topics.
std::vector<Option> with_settings(std::vector<Option> options, std::initializer_list<Topic> topics,
                                  const SettingList& list = search_settings());

/// The settings in the --config file; empty without one. Each is checked.
SettingValues settings_from_file(const Arguments& arguments, const SettingList& list = search_settings());
SettingValues settings_from_flags(const Arguments& arguments, const SettingList& list = search_settings());
/// The flags over the file.
SettingValues given_settings(const Arguments& arguments, const SettingList& list = search_settings());

/// Those of a network search, with a file that --start-from names replaced by its genomes.
SettingValues given_search_settings(Arguments arguments);

/// Of --lanes; 0 if that was not given.
int given_lanes(const Arguments& arguments);
int given_classes(const Arguments& arguments);
int given_batch(const Arguments& arguments);
Hardware given_hardware(const Arguments& arguments);

}  // namespace brood
