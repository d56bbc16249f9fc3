// Makes a replay table by training every genome of a space once, in a folder, so that it can be resumed.
#pragma once

#include "ga/network/run.h"
#include "ga/replay/table.h"

namespace brood {

struct NewTabulation {
  std::filesystem::path folder;
  std::filesystem::path data;
  SettingValues settings;  ///< those that differ from the preset
  std::string note;
  std::string device_names;  ///< stored, as the default for resuming
};

struct Tabulation {
  std::filesystem::path file;
  int genomes = 0;
  Individual best;
  double seconds = 0;
};

/// These promise what `start_run` and `resume_run` do.
Tabulation start_tabulation(const NewTabulation& request, const Hardware& hardware, Reporter& reporter);
Tabulation resume_tabulation(const Resumption& request, const Hardware& hardware, Reporter& reporter);

}  // namespace brood
