// A search that looks its fitness up in a replay table. It trains nothing, so it has no race and no model.
#pragma once

#include "ga/network/run.h"
#include "ga/replay/table.h"

namespace brood {

/// `given`, completed from the table and the preset. Unless `generations` is given, only the budget ends the
/// search; that is a tenth of the table unless it is given. Throws BadInput for a setting that the table has
/// decided.
SettingValues plan_replay(const ReplayTable& table, const SettingValues& given,
                          std::optional<int> budget = {});

struct ReplayResult {
  Individual best;
  int rank = 0;
  int genomes = 0;  ///< in the table
  int evaluations = 0;
  int generations = 0;
  double seconds = 0;
};

/// These promise what `start_run` and `resume_run` do. The table is the run's data.
ReplayResult start_replay(const NewRun& request, const Hardware& hardware, Reporter& reporter);
ReplayResult resume_replay(const Resumption& request, Reporter& reporter);

}  // namespace brood
