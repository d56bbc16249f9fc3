// Applies an encoding to a table.
#include "engine/table/encoding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "engine/table/formats.h"
#include "engine/table/numbers.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// Keeps the squares of features, summed over any number of columns, within a float.
constexpr double max_feature = 1e15;

/// The table's column for each of the encoding's. Null for one that is not used, or that is all zeros in a
/// sparse file.
std::vector<const TableColumn*> bind_columns(const Encoding& encoding, const DataTable& table) {
  const auto count = std::ssize(encoding.columns);
  const auto width = std::ssize(table.columns);
  const bool sparse = table.format == TableFormat::libsvm;
  if (!sparse && encoding.has_header && !table.has_header) {
    throw BadInput(
        fmt::format("{}: it has no header, and the model finds its columns by name; add one with: {}",
                    table.source, listed(options_for(encoding).names)));
  }
  const bool by_position = !sparse && !encoding.has_header;
  if (by_position && width != count && width != count + 1) {
    throw BadInput(
        fmt::format("{}: it has {} columns, and the model needs the {} of its training table, or {} "
                    "without the label",
                    table.source, width, count + 1, count));
  }
  if (by_position && width > count && table.ends_in_separator && encoding.label_position < count) {
    throw BadInput(
        fmt::format("{}: every row ends in a separator, so it is unclear whether the rows have the label; "
                    "write ? for a blank last cell, or remove the separator",
                    table.source));
  }

  std::unordered_map<std::string_view, int> by_name;
  for (int index = 0; index < width; ++index) by_name[table.columns[index].name] = index;
  std::vector<const TableColumn*> bound(count);
  std::vector<std::string> missing;
  for (int index = 0; index < count; ++index) {
    const EncodedColumn& column = encoding.columns[index];
    if (!column.is_used()) continue;
    if (by_position) {
      bound[index] = &table.columns[width > count ? encoding.position_of(index) : index];
      continue;
    }
    const std::string name =
        sparse && encoding.format != TableFormat::libsvm ? libsvm_column_name(index + 1) : column.name;
    if (const auto exact = by_name.find(name); exact != by_name.end()) {
      bound[index] = &table.columns[exact->second];
    } else if (!sparse) {
      // Not a column that another of the model's names exactly, as "A" does when "a" is missing.
      const std::optional<int> alike = find_column(table, name);
      if (alike &&
          std::ranges::count(encoding.columns, table.columns[*alike].name, &EncodedColumn::name) == 0)
        bound[index] = &table.columns[*alike];
      if (bound[index] == nullptr) missing.push_back(name);
    }
  }
  if (!missing.empty())
    throw BadInput(
        fmt::format("{}: it lacks columns that the model needs: {}", table.source, listed(missing)));
  return bound;
}

enum class Cell : std::uint8_t { known, blank, unseen };

Cell encode_number(const EncodedColumn& column, const DataTable& table, const TableColumn* cells, int row,
                   float& feature) {
  const double number = cells == nullptr ? 0 : cells->numbers[row];
  const double scaled = (number - column.offset) / column.scale;
  if (cells != nullptr && cells->is_word(row)) {
    throw BadInput(fmt::format("{}: '{:.40}' is not a number; correct it or leave it blank",
                               table.place(row, *cells), cells->text(row)));
  }
  if (std::isnan(number)) return Cell::blank;
  if (cells != nullptr && cells->unit != column.unit && !unit_in(cells->text(row)).empty()) {
    throw BadInput(
        fmt::format("{}: '{:.40}' has another unit than the training table, which had {}; convert it",
                    table.place(row, *cells), cells->text(row), column.unit.empty() ? "none" : column.unit));
  }
  if (cells != nullptr && !(std::abs(scaled) <= max_feature)) {
    throw BadInput(
        fmt::format("{}: {:g} is too far from the column's other values; correct it or leave it blank",
                    table.place(row, *cells), number));
  }
  feature = static_cast<float>(scaled);
  return Cell::known;
}

Cell encode_category(const EncodedColumn& column, const TableColumn* cells, int row, float* features) {
  const std::string category = cells == nullptr ? "0" : cells->category(row);
  if (category.empty()) return column.is_tick_box() ? Cell::known : Cell::blank;
  const auto found = std::ranges::lower_bound(column.categories, category);
  if (found == column.categories.end() || *found != category) return Cell::unseen;
  features[found - column.categories.begin()] = 1;
  return Cell::known;
}

}  // namespace

int Encoding::features() const {
  int count = 0;
  for (const EncodedColumn& column : columns) count += column.features();
  return count;
}

TableOptions options_for(const Encoding& encoding) {
  TableOptions options{.trust_names = true, .usual_mark = encoding.decimal_mark};
  if (!encoding.has_header) options.kept_columns = static_cast<int>(encoding.columns.size()) + 1;
  for (const EncodedColumn& column : encoding.columns) {
    if (encoding.has_header && column.is_used()) options.names.push_back(column.name);
  }
  return options;
}

std::vector<float> encode(const Encoding& encoding, const DataTable& table, std::span<const int> rows,
                          std::vector<std::string>* notes) {
  const std::vector<const TableColumn*> bound = bind_columns(encoding, table);
  const std::size_t width = encoding.features();
  check_table_size(table, std::ssize(rows), encoding.features());
  std::vector<float> features(rows.size() * width);
  std::vector<std::string> with_blanks;
  std::vector<std::string> with_unseen;
  std::size_t start = 0;
  for (std::size_t index = 0; index < bound.size(); ++index) {
    const EncodedColumn& column = encoding.columns[index];
    int blanks = 0;
    int unseen = 0;
    for (std::size_t at = 0; at < rows.size() && column.is_used(); ++at) {
      float* own = &features[at * width + start];
      const Cell cell = column.role == ColumnRole::numeric
                            ? encode_number(column, table, bound[index], rows[at], *own)
                            : encode_category(column, bound[index], rows[at], own);
      if (cell == Cell::blank) std::ranges::copy(column.blank_features, own);
      blanks += static_cast<int>(cell == Cell::blank);
      unseen += static_cast<int>(cell == Cell::unseen);
    }
    if (blanks > 0) with_blanks.push_back(fmt::format("{} in {}", blanks, column.name));
    if (unseen > 0) with_unseen.push_back(fmt::format("{} in {}", unseen, column.name));
    start += column.features();
  }
  if (notes != nullptr && !with_blanks.empty())
    notes->push_back("blanks given the training mean: " + listed(with_blanks));
  if (notes != nullptr && !with_unseen.empty())
    notes->push_back("unseen or rare categories, which match none: " + listed(with_unseen));
  return features;
}

std::optional<int> find_label(const Encoding& encoding, const DataTable& table) {
  if (table.format == TableFormat::libsvm) return 0;
  if (encoding.has_header) return find_column(table, encoding.label);
  return table.columns.size() > encoding.columns.size() ? std::optional(encoding.label_position)
                                                        : std::nullopt;
}

std::vector<int> all_rows(const DataTable& table) {
  std::vector<int> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace brood
