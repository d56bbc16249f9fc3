// The arithmetic of `Orthogonalise` that both devices share. The method is Muon, by Keller Jordan and others.
//
// The direction X, divided by its Frobenius norm, goes through a few Newton-Schulz iterations, each of which
// moves its singular values towards 1:   G = X·Xᵀ,   P = b·G + c·G·G,   X = a·X + P·X.
#pragma once

#include <cmath>

#include "kernels/ops.h"

namespace brood::muon {

inline constexpr int iterations = 3;
inline constexpr int products = 3 * iterations;

/// result = gain · left · right + addend_gain · addend. All are packed by rows; `addend` has the result's
/// shape, and is null if there is none.
struct Product {
  int rows;
  int columns;
  int depth;
  const float* left;
  const float* right;
  bool right_transposed;  ///< `right` is stored as columns × depth
  float gain;
  const float* addend;
  float addend_gain;
  float* result;
};

BROOD_SHARED std::int64_t scratch_floats(const WeightMatrix& matrix) {
  return std::int64_t{matrix.rows} * (2 * std::int64_t{matrix.columns + matrix.rows} + 1);
}

/// One matrix's part of the scratch: X twice, since a product cannot overwrite its factor, then G and P, then
/// a number per row.
struct Scratch {
  WeightMatrix matrix;
  float* start;

  BROOD_SHARED Scratch(char* arena, const Orthogonalise& op, int index)
      : matrix(at<WeightMatrix>(arena, op.matrices)[index]),
        start(at<float>(arena, op.scratch) + matrix.scratch) {}

  /// X after that many iterations.
  BROOD_SHARED float* direction(int done) const { return start + std::int64_t{done % 2} * matrix.size(); }
  BROOD_SHARED float* square(int index) const {
    return start + std::int64_t{matrix.rows} * (2 * std::int64_t{matrix.columns} + index * matrix.rows);
  }
  BROOD_SHARED float* row_squares() const { return square(2); }

  /// Products 0 to `products` - 1 are made in order.
  BROOD_SHARED Product product(int index) const {
    constexpr float a = 3.4445F;
    constexpr float b = -4.775F;
    constexpr float c = 2.0315F;
    const int rows = matrix.rows;
    const float* x = direction(index / 3);
    if (index % 3 == 0) return {rows, rows, matrix.columns, x, x, true, 1, nullptr, 0, square(0)};
    if (index % 3 == 1) return {rows, rows, rows, square(0), square(0), false, c, square(0), b, square(1)};
    return {rows, matrix.columns, rows, square(1), x, false, 1, x, a, direction(index / 3 + 1)};
  }
};

/// Updates the velocity, and returns Nesterov's direction.
BROOD_SHARED float accelerate(float momentum, float gradient, float& velocity) {
  velocity = momentum * velocity + gradient;
  return gradient + momentum * velocity;
}

/// Finite for a sum of 0, as of a row of padding, which so stays zero.
BROOD_SHARED float inverse_length(float sum_of_squares) { return 1 / sqrtf(sum_of_squares + 1e-30F); }

}  // namespace brood::muon
