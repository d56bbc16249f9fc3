#include "kernels/svm/cpu/points.h"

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

void Points::assign(const float* table, int pitch, std::span<const int> rows, std::span<const int> columns) {
  const auto count = static_cast<int>(rows.size());
  depth_ = static_cast<int>(columns.size());
  values_.assign(whole_panels(count) * columns.size(), 0);
  norms_.assign(whole_panels(count), 0);
  for (int point = 0; point < count; ++point) {
    const float* source = table + static_cast<std::ptrdiff_t>(rows[point]) * pitch;
    std::ptrdiff_t place = at(point) - values_.data();
    double norm = 0;
    for (const int column : columns) {
      const double value = source[column];
      values_[place] = value;
      place += panel_width;
      norm += value * value;
    }
    norms_[point] = norm;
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
