// Inner products and kernel values on a CPU.
//
// The product of two floats is exact in double, and every sum runs through the columns in order. So an inner
// product has the same bits however it is tiled, on either device, stored or computed again.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/svm/kernel.h"

namespace brood::svm {

inline constexpr int panel_width = 32;
constexpr int whole_panels(int points) { return (points + panel_width - 1) / panel_width * panel_width; }

/// Some rows and columns of a table, as panels of columns × `panel_width` doubles. Zeros fill the last panel.
class Points {
 public:
  /// `table` is row after row, each of `pitch` values.
  void assign(const float* table, int pitch, std::span<const int> rows, std::span<const int> columns);

  int depth() const { return depth_; }
  /// The point's first value; its others follow at steps of `panel_width`.
  const double* at(int point) const {
    return values_.data() + static_cast<std::size_t>(point / panel_width) * panel_width * depth_ +
           point % panel_width;
  }
  /// Each point's product with itself, through the last panel.
  const double* norms() const { return norms_.data(); }

 private:
  int depth_ = 0;
  std::vector<double> values_;
  std::vector<double> norms_;
};

/// Vectors of `depth` values that lie `step` apart, times consecutive panels.
struct PanelProduct {
  std::span<const double* const> vectors;
  int step = panel_width;
  int depth = 0;
  const double* panels = nullptr;
  int width = 0;             ///< a multiple of `panel_width`
  double* result = nullptr;  ///< a row for each vector
  std::ptrdiff_t result_pitch = 0;
};

void multiply(const PanelProduct& product);

/// Between a point of the given norm and `count` others, a multiple of `panel_width`. Real is float or
/// double.
template <class Real>
void kernel_values(const Kernel& kernel, double norm, const double* products, const double* norms, int count,
                   Real* values);

}  // namespace brood::svm
