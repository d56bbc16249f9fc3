// The estimate by `--outer-folds`: the whole procedure is repeated without each fold, and tested on it.
#pragma once

#include <vector>

#include "ga/store/sitting.h"
#include "ga/svm/inputs.h"

namespace brood {

/// Stores each fold's predictions, and makes only those that are not stored.
std::vector<Confusion> nested_confusion(const SvmInputs& inputs, Device& device, RunStore& store,
                                        RunClock& clock, Reporter& reporter);

}  // namespace brood
