#pragma once

#include "apps/command.h"
#include "engine/data/data_set.h"
#include "ga/hardware.h"
#include "ga/network/settings.h"
#include "ga/reporter.h"

namespace brood {

/// The genomes of --genomes, scored on DATA as a search would score them.
struct ListedEvaluation {
  Hardware hardware;
  DataSet data;
  Settings settings;  ///< planned
  Population scored;  ///< one for each line
};

std::vector<Option> listed_evaluation_options();

ListedEvaluation evaluate_listed(const Arguments& arguments, Reporter& reporter);

}  // namespace brood
