// Prediction for rows whose inner products with the support vectors may be at hand.
#pragma once

#include <span>
#include <vector>

#include "engine/svm/model.h"
#include "kernels/svm/cpu/points.h"

namespace brood::svm {

/// As `predict`, unchecked and on the calling thread. The model's `vectors` are not read: they are the
/// `support_rows` of the source.
std::vector<int> predict_among(const Model& model, const PointSource& source,
                               std::span<const int> support_rows, std::span<const int> rows);

}  // namespace brood::svm
