#pragma once

#include "ga/network_search.h"

namespace brood {

/// Trains one genome with the device to itself, on the validation images too; scores it on the test set,
/// which nothing else reads; and writes the model and the result. Throws std::runtime_error if the training
/// fails.
FinalResult train_final(const std::string& genome, const RunContext& run);

}  // namespace brood
