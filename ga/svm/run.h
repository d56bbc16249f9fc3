// A search for a support vector machine, kept in a folder so that it can be stopped at any moment and
// resumed.
#pragma once

#include <filesystem>
#include <string>

#include "ga/store/sitting.h"
#include "ga/svm/run_record.h"

namespace brood {

struct NewSvmRun {
  std::filesystem::path folder;
  std::filesystem::path table;
  std::filesystem::path test;  ///< empty for none
  SettingValues settings;      ///< those that differ from the preset: see `svm_settings`
  std::string device_names;    ///< stored, as the default for resuming
};

/// These promise what `start_run` and `resume_run` do. They use the first device, and `lanes` as the number
/// of threads. A test table that has moved is looked for beside the table.
SvmResult start_svm_run(const NewSvmRun& request, const Hardware& hardware, Reporter& reporter);
SvmResult resume_svm_run(const Resumption& request, const Hardware& hardware, Reporter& reporter);

}  // namespace brood
