#include "kernels/svm/cpu/kernel_matrix.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/simd.h"
#include "kernels/svm/formula.h"

namespace brood::svm {
namespace {

/// Rows that one pass over the gradients subtracts.
constexpr int group_rows = 4;
/// Rows are computed a tile of points at a time, which stays in the second-level cache.
constexpr int tile_doubles = 24 << 10;
constexpr int widest_tile = 2048;
/// Most support vectors move once, to their bound. A sparing cache is for those that come back.
constexpr int uses_to_enter_sparing_cache = 3;

void subtract_group(const std::array<const float*, group_rows>& rows, std::array<double, group_rows> changes,
                    int count, double* gradients) {
  cpu::vectorised([=](auto /*width*/) {
    for (int index = 0; index < count; ++index) {
      double gradient = gradients[index];
      for (int row = 0; row < group_rows; ++row) gradient -= changes[row] * rows[row][index];
      gradients[index] = gradient;
    }
  });
}

}  // namespace

KernelMatrix::KernelMatrix(const Kernel& kernel, const PointSource& source, PairRows rows,
                           std::span<float> cache, bool sparing)
    : kernel_(kernel),
      source_(source),
      rows_(rows),
      diagonal_(rows.count),
      cache_(cache),
      uses_to_enter_(sparing || 4 * std::ssize(cache) < cache_floats(rows.count) ? uses_to_enter_sparing_cache
                                                                                 : 1),
      places_(rows.count),
      uses_(rows.count) {
  std::vector<int> in_set(rows.count);
  for (int row = 0; row < rows.count; ++row) in_set[row] = rows.in_set(row);
  points_.assign(source, in_set);
  for (int row = 0; row < rows.count; ++row)
    diagonal_[row] = kernel_value<float>(kernel, points_.norms()[row], 2 * points_.norms()[row]);
}

std::int64_t KernelMatrix::bytes(const Features& features, int rows) {
  constexpr int bookkeeping = 96;
  return Points::bytes(features, rows) + std::int64_t{whole_panels(rows)} * bookkeeping;
}

float* KernelMatrix::claim(int row) {
  if (uses_[row] >= uses_to_enter_ || ++uses_[row] != uses_to_enter_) return nullptr;
  const std::size_t pitch = whole_panels(rows_.count);
  const std::size_t end = cache_taken_ += pitch;
  return end <= cache_.size() ? cache_.data() + end - pitch : nullptr;
}

void KernelMatrix::Reader::select(KernelMatrix& matrix, std::span<const int> members) {
  matrix_ = &matrix;
  members_ = members;
  members_packed_ = false;
}

void KernelMatrix::Reader::gather(int row, float* values) {
  const KernelMatrix& matrix = *matrix_;
  const auto count = static_cast<int>(members_.size());
  if (const float* cached = matrix.cached(row)) {
    const int* members = members_.data();
#pragma GCC unroll 8
    for (int slot = 0; slot < count; ++slot) values[slot] = cached[members[slot]];
    return;
  }
  const int width = whole_panels(count);
  if (!members_packed_) {
    member_rows_.resize(count);
    for (int slot = 0; slot < count; ++slot) member_rows_[slot] = matrix.rows_.in_set(members_[slot]);
    member_points_.assign(matrix.source_, member_rows_);
    products_.resize(std::max<std::size_t>(products_.size(), width));
    members_packed_ = true;
  }
  member_points_.multiply(matrix.points_, {&row, 1}, 0, width, products_.data(), width);
  kernel_values(matrix.kernel_, matrix.points_.norms()[row], products_.data(), member_points_.norms(), width,
                values);
}

/// Points `values` at each line's kernel values for `width` points from `first`.
void KernelMatrix::Reader::compute(const KernelMatrix& matrix, std::span<const Line> group, int first,
                                   int width, const float** values) {
  const Points& points = matrix.points_;
  std::array<int, group_rows> missing{};
  std::size_t count = 0;
  for (const Line& line : group) {
    if (line.cached == nullptr) missing.at(count++) = line.row;
  }
  points.multiply(points, {missing.data(), count}, first, width, products_.data(), width);
  count = 0;
  for (const Line& line : group) {
    if (line.cached != nullptr) {
      *values++ = line.cached + first;
      continue;
    }
    float* place = line.claimed != nullptr ? line.claimed + first : &values_[count * width];
    kernel_values(matrix.kernel_, points.norms()[line.row], &products_[count++ * width],
                  points.norms() + first, width, place);
    *values++ = place;
  }
}

void KernelMatrix::Reader::subtract(KernelMatrix& matrix, std::span<const int> rows, const double* changes,
                                    double* gradients, const std::atomic<bool>& stop) {
  const int points = matrix.rows_.count;
  int tile = whole_panels(points);
  lines_.clear();
  for (const int row : rows) {
    const float* cached = matrix.cached(row);
    lines_.push_back({row, cached, cached != nullptr ? nullptr : matrix.claim(row)});
  }
  if (std::ranges::any_of(lines_, [](const Line& line) { return line.cached == nullptr; })) {
    tile = std::min({tile, widest_tile, whole_panels(tile_doubles / (matrix.points_.depth() + 1) + 1)});
    products_.resize(std::max<std::size_t>(products_.size(), group_rows * tile));
    values_.resize(products_.size());
  }
  for (int first = 0; first < points; first += tile) {
    if (stop) return;
    const int count = std::min(tile, points - first);
    for (std::size_t line = 0; line < lines_.size(); line += group_rows) {
      const std::size_t size = std::min<std::size_t>(group_rows, lines_.size() - line);
      std::array<const float*, group_rows> values{};
      std::array<double, group_rows> factors{};
      compute(matrix, {&lines_[line], size}, first, whole_panels(count), values.data());
      std::fill(values.begin() + size, values.end(), values[0]);
      std::copy_n(changes + line, size, factors.begin());
      subtract_group(values, factors, count, gradients + first);
    }
  }
  for (const Line& line : lines_) {
    if (line.claimed != nullptr) matrix.places_[line.row].store(line.claimed, std::memory_order_release);
  }
}

}  // namespace brood::svm
