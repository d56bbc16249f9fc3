#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/svm/features.h"

namespace brood::svm {

/// Some rows and columns of a table without their zeros, both by point and by column. An inner product then
/// costs as much as the columns that its two points share.
class SparsePoints {
 public:
  void assign(const Features& features, std::span<const int> rows, std::span<const int> columns);

  /// Writes the products of that point of `others` with `width` of these, from `first`.
  void multiply(const SparsePoints& others, int point, int first, int width, double* products) const;

 private:
  struct Entry {
    int index = 0;
    float value = 0;
  };
  struct Lists {
    std::vector<Entry> entries;
    std::vector<std::size_t> starts;

    std::span<const Entry> operator[](int list) const {
      return std::span(entries).subspan(starts[list], starts[list + 1] - starts[list]);
    }
  };

  Lists by_point_;
  Lists by_column_;
};

}  // namespace brood::svm
