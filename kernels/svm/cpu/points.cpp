#include "kernels/svm/cpu/points.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/simd.h"
#include "kernels/svm/formula.h"

namespace brood::svm {
namespace {

using Doubles = double __attribute__((vector_size(32), aligned(alignof(double))));
constexpr int lanes = sizeof(Doubles) / sizeof(double);

/// Height vectors times one panel, eight sums in registers at a time.
template <int Height>
void multiply_panel(const PanelProduct& product, int first_vector, int first_point) {
  constexpr int groups = 8 / Height;
  for (int offset = 0; offset < panel_width; offset += groups * lanes) {
    const double* panel = product.panels + static_cast<std::ptrdiff_t>(first_point) * product.depth + offset;
    Doubles sums[Height * groups];
    cpu::unrolled<Height * groups>([&](int sum) { sums[sum] = Doubles{}; });
    for (std::ptrdiff_t column = 0; column < product.depth; ++column, panel += panel_width) {
      cpu::unrolled<Height * groups>([&](int sum) {
        sums[sum] += product.vectors[first_vector + sum / groups][column * product.step] *
                     reinterpret_cast<const Doubles*>(panel)[sum % groups];
      });
    }
    cpu::unrolled<Height * groups>([&](int sum) {
      double* row = product.result + (first_vector + sum / groups) * product.result_pitch;
      reinterpret_cast<Doubles*>(row + first_point + offset)[sum % groups] = sums[sum];
    });
  }
}

template <class Real>
void fill_values(const Kernel kernel, double norm, const double* __restrict products,
                 const double* __restrict norms, int count, Real* __restrict values) {
  count &= -panel_width;  // so that the compiler adds no scalar remainder, which might round differently
  if (kernel.mix == 1) {
    for (int point = 0; point < count; ++point)
      values[point] = radial_part<Real>(kernel, products[point], norm + norms[point]);
  } else {
    for (int point = 0; point < count; ++point)
      values[point] = mixture<Real>(kernel, products[point], norm + norms[point]);
  }
}

}  // namespace

void Points::assign(const PointSource& source, std::span<const int> rows) {
  form_ = source.products != nullptr ? Form::stored : source.sparse ? Form::sparse : Form::dense;
  depth_ = form_ == Form::dense ? static_cast<int>(source.columns.size()) : 0;
  norms_.assign(whole_panels(static_cast<int>(rows.size())), 0);
  if (form_ == Form::dense) return pack(source, rows);
  if (form_ == Form::sparse) {
    sparse_.assign(source.features, rows, source.columns);
    std::ranges::transform(rows, norms_.begin(),
                           [&](int row) { return source.features.norm(row, source.columns); });
    return;
  }
  stored_ = source.products;
  stored_pitch_ = whole_panels(source.features.rows());
  stored_rows_.assign(rows.begin(), rows.end());
  stored_rows_.resize(norms_.size());
  std::ranges::transform(rows, norms_.begin(), [&](int row) { return stored_[row * stored_pitch_ + row]; });
}

void Points::pack(const PointSource& source, std::span<const int> rows) {
  panels_.assign(norms_.size() * std::max(depth_, 1), 0);  // with no column, each point still has a place
  for (int point = 0; point < std::ssize(rows); ++point) {
    const std::span<const float> values = source.features.row(rows[point]);
    std::size_t place = place_of(point);
    double norm = 0;
    for (const int column : source.columns) {
      const double value = values[column];
      panels_[place] = value;
      place += panel_width;
      norm += value * value;
    }
    norms_[point] = norm;
  }
}

std::int64_t Points::bytes(const Features& features, int rows) {
  if (!features.is_sparse()) return std::int64_t{whole_panels(rows)} * features.columns * sizeof(double);
  return (2 * std::ssize(features.values) + features.columns) * sizeof(double);
}

void Points::multiply(const Points& others, std::span<const int> points, int first, int width,
                      double* products, std::ptrdiff_t pitch) const {
  if (form_ == Form::dense) {
    std::array<const double*, 128> vectors;
    for (std::size_t done = 0; done < points.size(); done += vectors.size()) {
      const std::size_t count = std::min(vectors.size(), points.size() - done);
      std::ranges::transform(points.subspan(done, count), vectors.begin(),
                             [&](int point) { return others.panels_.data() + others.place_of(point); });
      svm::multiply({std::span(vectors).first(count), panel_width, depth_, panels_.data() + place_of(first),
                     width, products + done * pitch, pitch});
    }
    return;
  }
  for (const int point : points) {
    if (form_ == Form::sparse) {
      sparse_.multiply(others.sparse_, point, first, width, products);
    } else {
      const double* stored = stored_ + others.stored_rows_[point] * stored_pitch_;
      for (int at = 0; at < width; ++at) products[at] = stored[stored_rows_[first + at]];
    }
    products += pitch;
  }
}

void multiply(const PanelProduct& product) {
  cpu::vectorised([product](auto /*width*/) {
    const auto vectors = static_cast<int>(product.vectors.size());
    for (int point = 0; point < product.width; point += panel_width) {
      int vector = 0;
      for (; vector + 4 <= vectors; vector += 4) multiply_panel<4>(product, vector, point);
      for (; vector < vectors; ++vector) multiply_panel<1>(product, vector, point);
    }
  });
}

template <class Real>
void kernel_values(const Kernel& kernel, double norm, const double* products, const double* norms, int count,
                   Real* values) {
  cpu::vectorised(
      [=, &kernel](auto /*width*/) { fill_values(kernel, norm, products, norms, count, values); });
}

template void kernel_values(const Kernel&, double, const double*, const double*, int, float*);
template void kernel_values(const Kernel&, double, const double*, const double*, int, double*);

}  // namespace brood::svm
