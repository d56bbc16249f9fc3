// A search or a single training, kept in a folder so that it can be stopped at any moment and resumed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "ga/hardware.h"
#include "ga/network/settings.h"
#include "ga/reporter.h"
#include "ga/store/sitting.h"

namespace brood {

struct NewRun {
  std::filesystem::path folder;
  std::filesystem::path data;
  SettingValues settings;              ///< those that differ from the preset
  std::optional<Architecture> genome;  ///< to train; without one, the run searches
  std::string device_names;            ///< stored, as the default for resuming
  Stopwatch started;                   ///< a time budget counts from here
};

struct SearchSummary {
  std::optional<double> validation_accuracy;  ///< the winner's, in its last training before the final one
  int evaluations = 0;                        ///< trainings that really ran
  int generations = 0;
};

struct RunResult {
  std::optional<SearchSummary> search;
  FinalResult winner;
  std::filesystem::path model;
  double seconds = 0;  ///< over all sittings, less what was lost to interruptions
};

/// Throws BadInput, before it writes anything, for bad settings or data or a folder that holds a run. After
/// any other error the run can be resumed.
RunResult start_run(const NewRun& request, const Hardware& hardware, Reporter& reporter);

/// Gives the history and the model of an uninterrupted run. Throws BadInput if the data has changed or
/// another process has the folder.
RunResult resume_run(const Resumption& request, const Hardware& hardware, Reporter& reporter);

}  // namespace brood
