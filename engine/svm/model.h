// A trained support vector machine, in LIBSVM's terms.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "kernels/svm/features.h"
#include "kernels/svm/kernel.h"

namespace brood::svm {

struct Setting {
  double cost = 1;  ///< C
  Kernel kernel;
  std::vector<std::uint8_t> mask;  ///< for each column, 0 if it is left out; empty to use them all

  auto operator<=>(const Setting&) const = default;
};

/// One against one. The pairs of classes run (0,1), (0,2), …, (1,2), …. A pair's decision is
/// Σ coefficient · K(support vector, row) − rho; above 0 it votes for the first class, and otherwise for the
/// second. The most votes win, and of equals the first class. A class that had no training rows loses all its
/// pairs, through a rho of ±1.
struct Model {
  Setting setting;
  Features vectors;         ///< grouped by class, with every column; those that the mask leaves out hold 0
  std::vector<int> counts;  ///< of the support vectors of each class
  /// (classes − 1) × support vectors, as LIBSVM's sv_coef: in the pair (i, j), the vectors of class i have
  /// their coefficients in row j − 1, and those of class j in row i.
  std::vector<double> coefficients;
  std::vector<double> rho;  ///< of each pair

  int classes() const { return static_cast<int>(counts.size()); }
};

/// Rows × pairs. These two run on the CPU's cores, all of them if `threads` is 0, and need no device. They
/// throw BadInput if the model's parts do not fit each other or the rows.
std::vector<double> decision_values(const Model& model, const Features& rows, int threads = 0);
std::vector<int> predict(const Model& model, const Features& rows, int threads = 0);

}  // namespace brood::svm
