// Each throws BadInput for a value that breaks its contract.
#pragma once

#include "engine/svm/solver.h"

namespace brood::svm {

void check(const Features& features);
void check(const Setting& setting, int columns);
void check(const TrainingSet& set);
void check(const Options& options);
void check(const Model& model);

}  // namespace brood::svm
