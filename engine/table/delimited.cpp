// CSV and its relatives.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "engine/table/formats.h"
#include "engine/table/header.h"
#include "engine/table/numbers.h"
#include "engine/table/records.h"
#include "engine/text.h"

namespace brood {
namespace {

constexpr std::size_t most_remarks = 30;

std::string separator_name(char separator) {
  if (separator == '\t') return "tabs";
  return separator == ' ' ? "spaces" : fmt::format("'{}'", separator);
}

void add_row(Record& record, const Sample& sample, DataTable& table) {
  std::vector<std::string>& cells = record.cells;
  while (std::ssize(cells) > sample.width && cells.back().empty()) cells.pop_back();
  if (std::ssize(cells) != sample.width) {
    refuse_line(
        table, record.line,
        fmt::format("it has {} cells where other rows have {}, separated by {}; complete the row, or put "
                    "quotes around a cell that holds the separator",
                    cells.size(), sample.width, separator_name(sample.separator)));
  }
  for (int column = 0; column < sample.width; ++column)
    table.columns[column].append(is_missing(cells[column]) ? std::string_view() : cells[column]);
  table.lines.push_back(record.line);
}

bool is_lone_text(const Record& record, const DataTable& table) {
  return record.cells.size() == 1 && table.columns.size() > 1 && !plain_number(record.cells.front());
}

bool is_total(const Record& record, const DataTable& table) {
  const auto first = std::ranges::find_if_not(record.cells, &std::string::empty);
  const std::string word = folded(*first);
  if (word != "total" && word != "totals" && word != "grandtotal" && word != "sum") return false;
  const std::size_t column = first - record.cells.begin();
  return column < table.columns.size() && table.rows() > 1 &&
         table.columns[column].letters.find(*first) == std::string::npos;
}

/// How a spreadsheet saves a remark: as a first cell, with the separators of a whole row after it.
bool is_padded_text(const Record& record) {
  const std::vector<std::string>& cells = record.cells;
  return cells.size() > 1 && std::all_of(cells.begin() + 1, cells.end(), std::mem_fn(&std::string::empty)) &&
         !is_missing_number(cells.front());
}

/// Whether such a first cell, below the table, is unlike a row with many blanks.
bool is_remark(const std::string& text, const DataTable& table) {
  if (table.rows() < 2) return false;
  const TableColumn& first = table.columns.front();
  const auto others_filled = std::count_if(table.columns.begin() + 1, table.columns.end(),
                                           [](const TableColumn& one) { return !one.letters.empty(); });
  if (others_filled < (text.find(':') == std::string::npos ? 2 : 1)) return false;
  if (looks_like_number(text) &&
      (unit_in(text).empty() || first.letters.find(unit_in(text)) != std::string::npos))
    return false;
  return first.letters.find(text) == std::string::npos;
}

/// At most, without parsing: a row takes a line, and each further cell of it a separator.
std::int64_t count_cells(std::string_view text, const Sample& sample) {
  std::int64_t rows = 0;
  for (Lines lines(text); lines.next();) rows += trimmed(lines.text()).empty() ? 0 : 1;
  return std::min(rows * sample.width, rows + std::ranges::count(text, sample.separator));
}

}  // namespace

void read_delimited(std::string_view text, const TableOptions& options, DataTable& table) {
  const Sample sample = sample_records(text);
  check_columns(table, sample.width);
  if (std::ssize(text) >= max_table_cells) check_cells(table, count_cells(text, sample));
  const Heading heading = find_heading(sample, options);
  table.has_header = heading.header.has_value();
  table.columns.resize(sample.width);
  for (int column = 0; table.has_header && column < sample.width; ++column) {
    table.columns[column].name = heading.header->cells[column];
    table.columns[column].named = !table.columns[column].name.empty();
  }

  std::vector<std::string> passed_over;
  std::vector<Record> footers;  // unless data follows them
  int filled_width = 0;         // up to the last cell with any text, be it only ? or NA
  const auto add = [&](Record& record) {
    add_row(record, sample, table);
    for (int column = filled_width; column < sample.width; ++column) {
      if (!record.cells[column].empty()) filled_width = column + 1;
    }
  };
  const int open_quote = for_each_record(text, sample.separator, [&](Record& record) {
    if (table.has_header && record.line == heading.header->line) return true;
    if (record.line <= heading.data_after_line ||
        (table.has_header && record.cells == heading.header->cells &&
         !looks_like_number(record.cells.back()))) {
      passed_over.push_back(std::to_string(record.line));
    } else if (is_lone_text(record, table) || is_padded_text(record) ||
               (footers.size() < most_remarks && is_total(record, table))) {
      footers.push_back(record);
    } else {
      for (Record& row : footers) add(row);
      footers.clear();
      add(record);
    }
    return true;
  });
  if (open_quote != 0)
    refuse_line(table, open_quote,
                "a cell opens with a quote and does not close with one; close or remove it");
  for (Record& last : footers) {
    if (is_lone_text(last, table) || is_total(last, table) ||
        (footers.size() <= most_remarks && is_remark(last.cells.front(), table))) {
      passed_over.push_back(std::to_string(last.line));
    } else {
      add(last);
    }
  }

  // What a separator at the end of each line leaves.
  const auto last_is_empty = [&] {
    return std::ssize(table.columns) > filled_width && !table.columns.back().named;
  };
  while (std::ssize(table.columns) > options.kept_columns && last_is_empty()) table.columns.pop_back();
  table.ends_in_separator = last_is_empty();

  table.notes.push_back(
      fmt::format("cells separated by {}; {}", separator_name(sample.separator),
                  table.has_header ? fmt::format("header on line {}", heading.header->line) : "no header"));
  if (!passed_over.empty())
    table.notes.push_back(
        fmt::format("lines passed over as titles, units or totals: {}", listed(passed_over)));
  read_numbers(table, options, sample.separator == ';');
}

}  // namespace brood
