// LIBSVM's sparse format: a label, then INDEX:VALUE for each feature that is not zero.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/table/formats.h"
#include "engine/table/numbers.h"
#include "engine/text.h"

namespace brood {
namespace {

struct Entry {
  std::int64_t index = 0;
  double value = 0;
};

struct SparseRow {
  std::string_view label;  ///< may be absent in rows to be predicted
  std::vector<Entry> entries;
  std::string_view fault;  ///< the first word that is not an entry

  bool empty() const { return label.empty() && entries.empty() && fault.empty(); }
};

std::optional<Entry> entry_of(std::string_view word) {
  Entry entry;
  const auto [colon, error] = std::from_chars(word.data(), word.data() + word.size(), entry.index);
  word.remove_prefix(colon - word.data());
  if (error != std::errc{} || entry.index < 0 || !word.starts_with(':')) return std::nullopt;
  entry.value = plain_number(word.substr(1)).value_or(NAN);
  const bool blank = word.size() > 1 && is_missing(word.substr(1));
  return std::isnan(entry.value) && !blank ? std::nullopt : std::optional(entry);
}

SparseRow row_of(std::string_view line) {
  SparseRow row;
  for (line = trimmed(line.substr(0, line.find('#'))); !line.empty() && row.fault.empty();) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line = trimmed(line.substr(word.size()));
    if (const std::optional<Entry> entry = entry_of(word)) {
      row.entries.push_back(*entry);
    } else if (row.empty() && word.find_first_of(":,;") == std::string_view::npos) {
      row.label = word;
    } else if (!word.starts_with("qid:")) {
      row.fault = word;
    }
  }
  return row;
}

}  // namespace

std::string libsvm_column_name(int index) { return fmt::format("feature {}", index); }

bool is_libsvm(std::string_view text) {
  // Two lines, since a title may hold a time of day.
  int sparse_lines = 0;
  for (Lines lines(text); sparse_lines < 2 && lines.next();) {
    const SparseRow row = row_of(lines.text());
    if (row.entries.empty() && !row.fault.empty()) return false;
    if (!row.entries.empty()) ++sparse_lines;
  }
  return sparse_lines > 0;
}

void read_libsvm(std::string_view text, DataTable& table) {
  table.format = TableFormat::libsvm;
  TableColumn label{"label"};
  std::vector<TableColumn> features(1, {.sparse = true});  // by index
  bool from_zero = false;
  std::int64_t cells = 0;
  for (Lines lines(text); lines.next();) {
    SparseRow row = row_of(lines.text());
    if (row.empty()) continue;
    if (!row.fault.empty())
      refuse_line(table, lines.number(),
                  fmt::format("expected one label and then INDEX:NUMBER, not '{:.40}'", row.fault));
    std::ranges::sort(row.entries, {}, &Entry::index);
    if (const auto twice = std::ranges::adjacent_find(row.entries, {}, &Entry::index);
        twice != row.entries.end())
      refuse_line(table, lines.number(), fmt::format("index {} is given twice; remove one", twice->index));
    check_cells(table, cells += 1 + std::ssize(row.entries));
    for (const Entry& entry : row.entries) {
      if (entry.index >= max_table_columns)
        refuse_line(
            table, lines.number(),
            fmt::format(
                "index {} passes the limit of {} columns; keep fewer features, and number them from 1",
                entry.index, max_table_columns));
      if (entry.index >= std::ssize(features)) features.resize(entry.index + 1, {.sparse = true});
      features[entry.index].append(table.rows(), entry.value);
      from_zero |= entry.index == 0;
    }
    label.append(is_missing(row.label) ? std::string_view() : row.label);
    label.numbers.push_back(plain_number(row.label).value_or(NAN));
    table.lines.push_back(lines.number());
  }

  table.columns.push_back(std::move(label));
  for (int index = from_zero ? 0 : 1; index < std::ssize(features); ++index) {
    features[index].name = libsvm_column_name(index);
    table.columns.push_back(std::move(features[index]));
  }
  table.notes.emplace_back("LIBSVM's sparse format");
}

}  // namespace brood
