// The rows that a support vector machine is trained on or asked about.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace brood::svm {

/// Rows of finite numbers. Sparse rows leave out zeros, which changes the cost and never a result.
struct Features {
  int columns = 0;
  std::vector<float> values;        ///< row after row
  std::vector<int> indices;         ///< if sparse: each value's column, ascending within its row
  std::vector<std::size_t> starts;  ///< if sparse: each row's first value, and then their number

  bool operator==(const Features&) const = default;

  bool is_sparse() const { return !starts.empty(); }
  int rows() const {
    if (is_sparse()) return static_cast<int>(starts.size()) - 1;
    return columns > 0 ? static_cast<int>(values.size() / columns) : 0;
  }
  /// The values that it stores.
  std::span<const float> row(int index) const {
    if (is_sparse()) return std::span(values).subspan(starts[index], starts[index + 1] - starts[index]);
    return std::span(values).subspan(static_cast<std::size_t>(index) * columns, columns);
  }

  /// Calls take(column, value) for each value that the row stores.
  template <class Take>
  void for_each(int index, Take take) const {
    const std::span<const float> own = row(index);
    for (int at = 0; at < std::ssize(own); ++at)
      take(is_sparse() ? indices[starts[index] + at] : at, own[at]);
  }
  /// Only in the `used` columns, which ascend.
  template <class Take>
  void for_each(int index, std::span<const int> used, Take take) const {
    if (is_sparse()) {
      for_each(index, [&](int column, float value) {
        if (std::ssize(used) == columns || std::ranges::binary_search(used, column)) take(column, value);
      });
    } else {
      const std::span<const float> own = row(index);
      for (const int column : used) take(column, own[column]);
    }
  }

  /// The row's product with itself, summed as every inner product is.
  double norm(int index, std::span<const int> used) const {
    double sum = 0;
    for_each(index, used, [&](int /*column*/, double value) { sum += value * value; });
    return sum;
  }

  /// These rows, with zeros outside the `used` columns.
  Features select(std::span<const int> chosen, std::span<const int> used) const {
    Features part{columns};
    if (is_sparse()) {
      part.starts = {0};
    } else {
      part.values.resize(chosen.size() * columns);
    }
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      for_each(chosen[at], used, [&](int column, float value) {
        if (is_sparse()) {
          part.indices.push_back(column);
          part.values.push_back(value);
        } else {
          part.values[at * columns + column] = value;
        }
      });
      if (is_sparse()) part.starts.push_back(part.values.size());
    }
    return part;
  }
};

}  // namespace brood::svm
