#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/table/data_table.h"

namespace brood {

/// Walks through some rows of a table's columns, dense or sparse. Each `take` is called with the place of a
/// row among those selected, the row itself, and its cell's number.
class RowSelection {
 public:
  /// `rows` must differ from each other, and outlive it.
  explicit RowSelection(std::span<const int> rows) : rows_(rows) {
    if (rows.empty()) return;
    first_ = std::ranges::min(rows);
    places_.assign(std::ranges::max(rows) - first_ + 1, -1);
    for (int place = 0; place < size(); ++place) places_[rows[place] - first_] = place;
  }

  int size() const { return static_cast<int>(rows_.size()); }

  /// Passes over the zeros of a sparse column, at no cost.
  template <class Take>
  void for_each_stored(const TableColumn& column, Take take) const {
    if (!column.sparse) {
      for (int place = 0; place < size(); ++place) take(place, rows_[place], column.numbers[rows_[place]]);
      return;
    }
    for (auto row = std::ranges::lower_bound(column.rows, first_);
         row != column.rows.end() && *row - first_ < std::ssize(places_); ++row) {
      const int place = places_[*row - first_];
      if (place >= 0) take(place, *row, column.numbers[row - column.rows.begin()]);
    }
  }

  template <class Take>
  void for_each(const TableColumn& column, Take take) const {
    std::vector<double> numbers(size());
    for_each_stored(column, [&](int place, int /*row*/, double number) { numbers[place] = number; });
    for (int place = 0; place < size(); ++place) take(place, rows_[place], numbers[place]);
  }

 private:
  std::span<const int> rows_;
  int first_ = 0;
  std::vector<int> places_;  ///< of each row from the first, or −1
};

}  // namespace brood
