#include "kernels/svm/cpu/sparse_points.h"

#include <algorithm>
#include <numeric>

namespace brood::svm {

void SparsePoints::assign(const Features& features, std::span<const int> rows, std::span<const int> columns) {
  by_point_.entries.clear();
  by_point_.starts = {0};
  std::vector<std::size_t>& starts = by_column_.starts;
  starts.assign(features.columns + 1, 0);
  for (const int row : rows) {
    features.for_each(row, columns, [&](int column, float value) {
      if (value == 0) return;
      by_point_.entries.push_back({column, value});
      ++starts[column];
    });
    by_point_.starts.push_back(by_point_.entries.size());
  }
  // Each column is filled from its end, which leaves `starts` at its start.
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  by_column_.entries.resize(starts.back());
  for (int point = static_cast<int>(rows.size()) - 1; point >= 0; --point) {
    for (const Entry& entry : by_point_[point])
      by_column_.entries[--starts[entry.index]] = {point, entry.value};
  }
}

void SparsePoints::multiply(const SparsePoints& others, int point, int first, int width,
                            double* products) const {
  std::fill_n(products, width, 0);
  for (const Entry& factor : others.by_point_[point]) {
    const std::span<const Entry> column = by_column_[factor.index];
    auto entry = first == 0 ? column.begin() : std::ranges::lower_bound(column, first, {}, &Entry::index);
    for (; entry != column.end() && entry->index < first + width; ++entry)
      products[entry->index - first] += double{factor.value} * entry->value;
  }
}

}  // namespace brood::svm
