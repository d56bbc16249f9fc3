// Finds an encoding's columns in a table.
#include "engine/table/binding.h"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "engine/table/formats.h"
#include "kernels/errors.h"

namespace brood {
namespace {

using Bound = std::vector<const TableColumn*>;
using ByName = std::unordered_map<std::string, const TableColumn*>;

ByName by_exact_name(const DataTable& table) {
  ByName columns;
  for (const TableColumn& column : table.columns) columns[column.name] = &column;
  return columns;
}

Bound bind_by_index(const Encoding& encoding, const DataTable& table) {
  static const TableColumn zeros{.name = "a feature that no row has", .sparse = true};
  const ByName columns = by_exact_name(table);
  const bool same_format = encoding.format == TableFormat::libsvm;
  if (!same_format && columns.contains(libsvm_column_name(0))) {
    throw BadInput(fmt::format(
        "{}: it has an index 0, and the model's columns count from 1; add 1 to each index", table.source));
  }
  Bound bound;
  for (int index = 0; index < std::ssize(encoding.columns); ++index) {
    const auto found =
        columns.find(same_format ? encoding.columns[index].name : libsvm_column_name(index + 1));
    bound.push_back(found == columns.end() ? &zeros : found->second);
  }
  return bound;
}

Bound bind_by_position(const Encoding& encoding, const DataTable& table) {
  const auto count = std::ssize(encoding.columns);
  const auto width = std::ssize(table.columns);
  if (width != count && width != count + 1) {
    throw BadInput(
        fmt::format("{}: it has {} columns, and the model needs the {} of its training table, or {} "
                    "without the label",
                    table.source, width, count + 1, count));
  }
  if (width > count && table.ends_in_separator && encoding.label_position < count) {
    throw BadInput(
        fmt::format("{}: every row ends in a separator, so it is unclear whether the rows have the label; "
                    "write ? for a blank last cell, or remove the separator",
                    table.source));
  }
  Bound bound(count);
  for (int index = 0; index < count; ++index)
    bound[index] = &table.columns[width > count ? encoding.position_of(index) : index];
  return bound;
}

Bound bind_by_name(const Encoding& encoding, const DataTable& table) {
  if (!table.has_header) {
    throw BadInput(
        fmt::format("{}: it has no header, and the model finds its columns by name; add one with: {}",
                    table.source, listed(options_for(encoding).names)));
  }
  ByName unclaimed = by_exact_name(table);
  Bound bound;
  for (const EncodedColumn& column : encoding.columns) {
    const auto claimed = unclaimed.extract(column.name);
    bound.push_back(claimed.empty() ? nullptr : claimed.mapped());
  }
  unclaimed.erase(encoding.label);
  ByName alike;  // null where two are
  for (const auto& [name, column] : unclaimed) {
    const auto [entry, is_new] = alike.try_emplace(folded(name), column);
    if (!is_new) entry->second = nullptr;
  }
  std::vector<std::string> missing;
  for (std::size_t index = 0; index < bound.size(); ++index) {
    const EncodedColumn& column = encoding.columns[index];
    if (bound[index] != nullptr || !column.is_used()) continue;
    bound[index] = std::exchange(alike[folded(column.name)], nullptr);
    if (bound[index] == nullptr) missing.push_back(column.name);
  }
  if (!missing.empty())
    throw BadInput(
        fmt::format("{}: it lacks columns that the model needs: {}", table.source, listed(missing)));
  return bound;
}

}  // namespace

Bound bind_columns(const Encoding& encoding, const DataTable& table) {
  const auto bind = table.format == TableFormat::libsvm ? bind_by_index
                    : encoding.has_header               ? bind_by_name
                                                        : bind_by_position;
  Bound bound = bind(encoding, table);
  for (std::size_t index = 0; index < bound.size(); ++index) {
    if (!encoding.columns[index].is_used()) bound[index] = nullptr;
  }
  return bound;
}

TableOptions options_for(const Encoding& encoding) {
  TableOptions options{.trust_names = true, .usual_mark = encoding.decimal_mark};
  if (!encoding.has_header) options.kept_columns = static_cast<int>(encoding.columns.size()) + 1;
  for (const EncodedColumn& column : encoding.columns) {
    if (encoding.has_header && column.is_used()) options.names.push_back(column.name);
  }
  return options;
}

std::optional<int> find_label(const Encoding& encoding, const DataTable& table) {
  if (table.format == TableFormat::libsvm) return 0;
  if (encoding.has_header) return find_column(table, encoding.label);
  return table.columns.size() > encoding.columns.size() ? std::optional(encoding.label_position)
                                                        : std::nullopt;
}

}  // namespace brood
