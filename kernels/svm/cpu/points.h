// Inner products and kernel values on a CPU.
//
// The product of two floats is exact in double, and every sum runs through the columns in order. So an inner
// product has the same bits however it is tiled, on either device, dense or sparse, stored or computed again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/svm/cpu/sparse_points.h"
#include "kernels/svm/kernel.h"

namespace brood::svm {

inline constexpr int panel_width = 32;
constexpr int whole_panels(int points) { return (points + panel_width - 1) / panel_width * panel_width; }

struct PointSource {
  const Features& features;
  std::span<const int> columns;
  /// Of all its rows over those columns, if they are stored. Each row of them is filled up to whole panels.
  const double* products = nullptr;
  bool sparse = features.is_sparse();  ///< may also be set for dense features
};

/// Some rows of a table, in the form that gives their inner products soonest.
class Points {
 public:
  void assign(const PointSource& source, std::span<const int> rows);
  /// At most, for so many of these rows.
  static std::int64_t bytes(const Features& features, int rows);

  /// For each of `points` of `others`, which have the same form, writes a row of its products with `width` of
  /// these from `first`. Both are multiples of `panel_width`; products past the last point may be anything.
  void multiply(const Points& others, std::span<const int> points, int first, int width, double* products,
                std::ptrdiff_t pitch) const;
  /// Each point's product with itself, through the last panel.
  const double* norms() const { return norms_.data(); }
  bool is_sparse() const { return form_ == Form::sparse; }
  /// The doubles that it keeps of each point, if it keeps them all, and otherwise 0.
  int depth() const { return depth_; }

 private:
  enum class Form : std::uint8_t { dense, sparse, stored };

  void pack(const PointSource& source, std::span<const int> rows);
  /// Of a dense point's first value; its others follow at steps of `panel_width`.
  std::size_t place_of(int point) const {
    return static_cast<std::size_t>(point / panel_width) * panel_width * depth_ + point % panel_width;
  }

  Form form_ = Form::dense;
  std::vector<double> norms_;
  int depth_ = 0;
  std::vector<double> panels_;  ///< each of columns × `panel_width`. Zeros fill the last
  SparsePoints sparse_;
  const double* stored_ = nullptr;
  std::ptrdiff_t stored_pitch_ = 0;
  std::vector<int> stored_rows_;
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
