#pragma once

#include "ga/network/cost.h"
#include "ga/network/resident_data.h"
#include "ga/network/search.h"

namespace brood {

/// How a winner is trained on these images. It is known to fit only at the batch of its evaluation, so the
/// batch is halved as needed.
TrainingTask final_task(const std::string& genome, const Settings& settings, const Problem& problem,
                        const ResidentData& resident, const Target& target);

/// Trains one genome with the device to itself, on the validation images too; scores it on the test set,
/// which nothing else reads; and writes the model and the result. Throws std::runtime_error if the training
/// fails.
FinalResult train_final(const std::string& genome, const RunContext& run);

}  // namespace brood
