// How any run on images records them in its folder, and finds them again.
#pragma once

#include "engine/data/data_set.h"
#include "ga/store/sitting.h"

namespace brood {

/// `common_facts`, and those of the images and of the device's rules.
Facts image_facts(std::string kind, const std::filesystem::path& path, const DataSet& data,
                  const SettingValues& given, std::string device_names, const Hardware& hardware);

/// Loads a run's images again, from `moved` unless that is empty, and makes the devices adopt its rules.
/// Throws BadInput if the images have changed.
DataSet reload_images(RunStore& store, const std::filesystem::path& moved, const Hardware& hardware,
                      Reporter& reporter);

}  // namespace brood
