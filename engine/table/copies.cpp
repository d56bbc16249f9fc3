#include "engine/table/copies.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "engine/hash.h"
#include "engine/table/binding.h"
#include "engine/table/row_selection.h"
#include "kernels/random.h"

namespace brood {
namespace {

/// Fewer different rows than this are a list of cases, and holding one out says nothing.
constexpr int fewest_originals = 10;

/// Hashes of a column's cells, or of whole rows. A cell of zero has the key 0.
using Keys = std::vector<std::uint64_t>;
using Counts = std::unordered_map<std::uint64_t, int>;

/// The rows of one table or more, one after another.
class Rows {
 public:
  explicit Rows(const Encoding& encoding) : encoding_(encoding) {}

  void add(const DataTable& table, std::span<const int> rows) {
    parts_.push_back({count_, RowSelection(rows), bind_columns(encoding_, table)});
    count_ += static_cast<int>(rows.size());
  }

  int count() const { return count_; }
  int columns() const { return static_cast<int>(encoding_.columns.size()); }

  /// Calls take(place, key) for each cell that is not zero, if the column is in use.
  template <class Take>
  void for_each_key(int index, Take take) const {
    const bool numeric = encoding_.columns[index].role == ColumnRole::numeric;
    for (const Part& part : parts_) {
      const TableColumn* column = part.columns[index];
      if (column == nullptr) continue;
      part.rows.for_each_stored(*column, [&](int place, int row, double number) {
        if (number == 0) return;
        take(part.first + place, numeric
                                     ? std::bit_cast<std::uint64_t>(std::isnan(number) ? HUGE_VAL : number)
                                     : hash_text(column->category(row)));
      });
    }
  }

 private:
  struct Part {
    int first;
    RowSelection rows;
    std::vector<const TableColumn*> columns;
  };

  const Encoding& encoding_;
  std::vector<Part> parts_;
  int count_ = 0;
};

/// A row that comes more than once.
struct Repeat {
  int first = 0;  ///< its place
  int times = 0;
  /// How often it would come about if its cells were drawn one by one from the rows that differ from it.
  double by_chance = 0;
};

/// Removes those that chance does not explain.
void keep_those_of_chance(std::vector<Repeat>& repeats, const Rows& rows) {
  const int count = rows.count();
  std::vector<Repeat> likely = repeats;
  double possible_rows = 1;
  const auto few_are_possible = [&] { return possible_rows <= 2.0 * count; };
  Keys cells(count);
  for (int index = 0; index < rows.columns() && (!likely.empty() || few_are_possible()); ++index) {
    Counts values;
    int zeros = count;
    rows.for_each_key(index, [&](int place, std::uint64_t key) {
      ++values[cells[place] = key];
      --zeros;
    });
    if (zeros == count) continue;
    if (zeros > 0) values[0] = zeros;
    possible_rows *= static_cast<double>(values.size());
    for (Repeat& repeat : likely)
      repeat.by_chance *=
          static_cast<double>(values.at(cells[repeat.first]) - repeat.times) / (count - repeat.times);
    std::erase_if(likely, [](const Repeat& repeat) { return repeat.by_chance < 1; });
    rows.for_each_key(index, [&](int place, std::uint64_t /*key*/) { cells[place] = 0; });
  }
  if (!few_are_possible()) repeats = std::move(likely);
}

std::vector<int> originals_of(const Rows& rows, int classes) {
  const int count = rows.count();
  Keys keys(count);
  for (int index = 0; index < rows.columns(); ++index) {
    const std::uint64_t salt = hash_text("column", index);
    rows.for_each_key(index, [&](int place, std::uint64_t key) { keys[place] += random_bits(salt, key); });
  }
  Counts firsts;
  std::vector<int> originals(count);
  std::vector<int> times(count);
  for (int place = 0; place < count; ++place)
    ++times[originals[place] = firsts.try_emplace(keys[place], place).first->second];

  std::vector<Repeat> repeats;
  for (int place = 0; place < count; ++place) {
    if (times[place] > 1) repeats.push_back({place, times[place], static_cast<double>(count)});
  }
  if (!repeats.empty() && std::ssize(firsts) >= std::max(fewest_originals, 2 * classes))
    keep_those_of_chance(repeats, rows);
  std::vector<bool> of_chance(count);
  for (const Repeat& repeat : repeats) of_chance[repeat.first] = true;
  for (int place = 0; place < count; ++place) {
    if (of_chance[originals[place]]) originals[place] = place;
  }
  return originals;
}

}  // namespace

std::vector<int> find_originals(const DataTable& table, const Encoding& encoding, std::span<const int> rows,
                                int classes) {
  Rows all(encoding);
  all.add(table, rows);
  return originals_of(all, classes);
}

std::vector<int> without_copies(const DataTable& other, std::span<const int> other_rows,
                                const DataTable& table, const Encoding& encoding, std::span<const int> rows,
                                int classes) {
  Rows all(encoding);
  all.add(table, rows);
  all.add(other, other_rows);
  const std::vector<int> originals = originals_of(all, classes);
  std::vector<int> kept;
  for (std::size_t place = 0; place < other_rows.size(); ++place) {
    if (originals[rows.size() + place] >= std::ssize(rows)) kept.push_back(other_rows[place]);
  }
  return kept;
}

}  // namespace brood
