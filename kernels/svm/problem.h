// The dual problem of one pair of classes in one fold.
//
// A row's weight is its multiplier α times its label y = ±1. The problem is to minimise ½ wᵀKw − yᵀw, where
// the weights sum to 0 and each lies between 0 and y·C. A row's gradient is y − Kw, the downhill direction.
// At the optimum, no weight that can rise has a higher gradient than one that can fall.
#pragma once

#include <cstdint>

#include "kernels/operands.h"

namespace brood::svm {

/// The rows of two classes, within a set that is sorted by class. The positive class comes first.
struct PairRows {
  int count = 0;
  int positives = 0;
  int positive_start = 0;
  int negative_start = 0;

  BROOD_SHARED int in_set(int row) const {
    return row + (row < positives ? positive_start : negative_start - positives);
  }
  BROOD_SHARED double label(int row) const { return row < positives ? 1 : -1; }
};

// The bits of a row's freedom.
inline constexpr std::uint8_t can_rise = 1;
inline constexpr std::uint8_t can_fall = 2;

/// One of each for every row of the pair. Held-out rows have no weight and no freedom, but keep a true
/// gradient, from which their decision value follows.
struct Variables {
  double* weights = nullptr;
  double* gradients = nullptr;
  std::uint8_t* freedoms = nullptr;

  static constexpr std::int64_t doubles(std::int64_t rows) { return 2 * rows + (rows + 7) / 8; }
  static Variables at(double* memory, std::int64_t rows) {
    return {memory, memory + rows, reinterpret_cast<std::uint8_t*>(memory + 2 * rows)};
  }
};

/// Of the weights of rows that are not held out.
struct Bounds {
  int positives = 0;
  double positive_cost = 0;
  double negative_cost = 0;

  BROOD_SHARED double upper(int row) const { return row < positives ? positive_cost : 0; }
  BROOD_SHARED double lower(int row) const { return row < positives ? 0 : -negative_cost; }
  BROOD_SHARED double toward(int row, double change) const { return change > 0 ? upper(row) : lower(row); }
  BROOD_SHARED std::uint8_t freedom(int row, double weight) const {
    return (weight < upper(row) ? can_rise : 0) | (weight > lower(row) ? can_fall : 0);
  }
};

inline constexpr int no_fold = -2;

struct Problem {
  PairRows rows;
  Bounds bounds;
  const int* folds = nullptr;  ///< of each row of the set
  int held_out_fold = no_fold;
  double tolerance = 0;
  std::int64_t iteration_cap = 0;
  Variables variables;
  Variables seed;  ///< the converged solution on all of the pair's rows, if the problem is to start from it
  std::int64_t seed_iterations = 0;

  BROOD_SHARED bool held_out(int row) const { return folds[rows.in_set(row)] == held_out_fold; }
};

/// Of a round's working set; a power of two.
inline constexpr int most_members = 2048;

/// Floats in a row of kernel values among this many members, and in all such rows of a pair's working set.
BROOD_SHARED int member_pitch(int members) { return (members + 31) / 32 * 32; }
BROOD_SHARED std::int64_t member_floats(int rows) {
  const int members = rows < most_members ? rows : most_members;
  return std::int64_t{members} * member_pitch(members);
}

/// Where a working set stood at its last leap, and how it had moved since the one before.
struct Trail {
  double weights[most_members];
  double gradients[most_members];
  double weight_moves[most_members];
  double gradient_drops[most_members];
};

enum class Stage : std::uint8_t { fresh, warm, cold, converged, capped };

/// With the variables, all that a solve keeps from round to round.
struct Progress {
  Stage stage = Stage::fresh;
  std::int64_t iterations = 0;
  std::int64_t abandoned_iterations = 0;  ///< of a warm start that reached the cap

  BROOD_SHARED bool ended() const { return stage >= Stage::converged; }
};

}  // namespace brood::svm
