// The choices that depend on the training images, made once before any training.
#pragma once

#include "engine/data/data_set.h"
#include "ga/hardware.h"
#include "ga/network/cost.h"
#include "ga/network/settings.h"
#include "ga/reporter.h"

namespace brood {

/// Loads the data as `settings` say, which need not be complete, and reports the audit.
DataSet load_and_audit(const std::filesystem::path& path, const SettingValues& settings, Reporter& reporter);

/// The same, and says where it will be trained on.
DataSet load_and_report(const std::filesystem::path& path, const SettingValues& settings,
                        const Hardware& hardware, Reporter& reporter);

/// `given`, completed from its preset and with `flip` and `image-size` decided.
SettingValues resolve_settings(SettingValues given, std::string_view default_preset, const DataSet& data);

Problem problem_of(const Settings& settings, const DataSet& data, const Hardware& hardware);

/// `given`, resolved and planned without the clock.
Settings planned_settings(const SettingValues& given, const DataSet& data, const Hardware& hardware);

/// The images on which evaluations train and are scored. Reports the sizes, and classes too small to score.
Split split_for_evaluation(const Settings& settings, const DataSet& data, Reporter& reporter);

}  // namespace brood
