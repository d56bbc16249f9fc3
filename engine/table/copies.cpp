#include "engine/table/copies.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "engine/hash.h"

namespace brood {
namespace {

/// Fewer different rows than this are a list of cases, and holding one out says nothing.
constexpr int fewest_originals = 10;

/// Hashes of a column's cells, or of whole rows.
using Keys = std::vector<std::uint64_t>;
using Counts = std::unordered_map<std::uint64_t, int>;

Counts counts_of(const Keys& keys) {
  Counts counts;
  for (const std::uint64_t key : keys) ++counts[key];
  return counts;
}

template <typename Take>
void for_each_used_column(const DataTable& table, const Encoding& encoding, std::span<const int> rows,
                          Take take) {
  Keys cells(rows.size());
  for (int index = 0; index < std::ssize(encoding.columns); ++index) {
    if (!encoding.columns[index].is_used()) continue;
    const bool numeric = encoding.columns[index].role == ColumnRole::numeric;
    const TableColumn& column = table.columns[encoding.position_of(index)];
    std::ranges::transform(rows, cells.begin(), [&](int row) {
      if (!numeric) return hash_text(column.category(row));
      const double number = column.numbers[row];
      return std::bit_cast<std::uint64_t>(std::isnan(number) ? HUGE_VAL : number + 0.0);
    });
    take(cells);
  }
}

}  // namespace

std::vector<int> find_originals(const DataTable& table, const Encoding& encoding, std::span<const int> rows,
                                int classes) {
  const int count = static_cast<int>(rows.size());
  std::vector<int> originals(count);
  std::iota(originals.begin(), originals.end(), 0);
  Keys keys(count);
  for_each_used_column(table, encoding, rows, [&](const Keys& cells) {
    for (int at = 0; at < count; ++at)
      keys[at] = hash_bytes(std::as_bytes(std::span(&cells[at], 1)), keys[at]);
  });
  const Counts repeats = counts_of(keys);
  if (std::ssize(repeats) == count || std::ssize(repeats) < std::max(fewest_originals, 2 * classes))
    return originals;

  // How often each row would come about if its cells were drawn one by one from the rows that differ from it.
  std::vector<double> by_chance(count, count);
  double possible_rows = 1;
  for_each_used_column(table, encoding, rows, [&](const Keys& cells) {
    const Counts values = counts_of(cells);
    possible_rows *= static_cast<double>(values.size());
    for (int at = 0; at < count; ++at) {
      const int own = repeats.at(keys[at]);
      by_chance[at] *= static_cast<double>(values.at(cells[at]) - own) / (count - own);
    }
  });
  if (possible_rows <= 2.0 * count) return originals;

  Counts first;
  for (int at = 0; at < count; ++at) {
    if (by_chance[at] < 1) originals[at] = first.try_emplace(keys[at], at).first->second;
  }
  return originals;
}

}  // namespace brood
