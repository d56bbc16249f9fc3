#include "engine/table/data_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_set>

#include "engine/files.h"
#include "engine/hash.h"
#include "engine/table/formats.h"
#include "engine/table/numbers.h"
#include "engine/text.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// Only names and cells must be UTF-8, since old ARFF files have other encodings in their comments.
void compose_texts(DataTable& table) {
  constexpr std::string_view cause = "the text is not UTF-8; save the file as UTF-8";
  for (TableColumn& column : table.columns) {
    const std::optional<std::string> name = composed(column.name);
    if (!name) throw BadInput(fmt::format("{}, header: {}", table.source, cause));
    column.name = *name;
    if (is_ascii(column.letters)) continue;
    TableColumn texts;
    for (int row = 0; row < table.rows(); ++row) {
      const std::optional<std::string> cell = composed(column.text(row));
      if (!cell) refuse_line(table, table.lines[row], cause);
      texts.append(*cell);
    }
    column.letters = std::move(texts.letters);
    column.ends = std::move(texts.ends);
    column.unit = composed(column.unit).value_or("");
  }
}

void check_bytes(const std::string& source, std::uintmax_t bytes) {
  if (bytes > max_table_bytes)
    throw BadInput(fmt::format("{}: it is larger than the limit of 2 GB; use fewer rows", source));
}

void complete_names(DataTable& table) {
  std::unordered_set<std::string> taken;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    std::string& name = table.columns[index].name;
    if (name.empty()) name = fmt::format("column {}", index + 1);
    while (!taken.insert(name).second) name += fmt::format(" (column {})", index + 1);
  }
}

}  // namespace

void TableColumn::append(std::string_view cell) {
  letters += cell;
  ends.push_back(letters.size());
}

void TableColumn::append(int row, double number) {
  if (number == 0) return;
  rows.push_back(row);
  numbers.push_back(number);
}

double TableColumn::number(int row) const {
  if (!sparse) return numbers[row];
  const auto found = std::ranges::lower_bound(rows, row);
  return found != rows.end() && *found == row ? numbers[found - rows.begin()] : 0;
}

std::string_view TableColumn::text(int row) const {
  if (ends.empty()) return {};
  const std::uint32_t start = row == 0 ? 0 : ends[row - 1];
  return std::string_view(letters).substr(start, ends[row] - start);
}

std::string TableColumn::category(int row) const {
  const bool has_unit = !text(row).empty() && text(row).find_last_of("0123456789.") + 1 < text(row).size();
  if (std::isnan(number(row)) || has_unit) return std::string(text(row));
  return fmt::format("{}", number(row) + 0.0);  // which also makes -0 into 0
}

bool TableColumn::is_word(int row) const { return std::isnan(number(row)) && !is_missing_number(text(row)); }

std::string DataTable::place(int row, const TableColumn& column) const {
  return fmt::format(fmt::runtime(column.named ? "{}, line {}, column '{}'" : "{}, line {}, {}"), source,
                     lines[row], column.name);
}

bool Lines::next() {
  if (rest_.empty()) return false;
  std::size_t end =
      std::ranges::find_if(rest_, [](char letter) { return letter == '\n' || letter == '\r'; }) -
      rest_.begin();
  if (rest_.substr(end).starts_with("\r\n")) ++end;
  line_ = rest_.substr(0, end + 1);
  rest_.remove_prefix(line_.size());
  ++number_;
  return true;
}

void refuse_line(const DataTable& table, int line, std::string_view cause) {
  throw BadInput(fmt::format("{}, line {}: {}", table.source, line, cause));
}

void check_columns(const DataTable& table, std::int64_t columns) {
  if (columns > max_table_columns)
    throw BadInput(
        fmt::format("{}: it passes the limit of {} columns; use fewer", table.source, max_table_columns));
}

void check_cells(const DataTable& table, std::int64_t cells) {
  if (cells > max_table_cells)
    throw BadInput(fmt::format("{}: it passes the limit of {} cells; use fewer rows or columns", table.source,
                               max_table_cells));
}

DataTable parse_table(std::string_view text, const std::string& source, const TableOptions& options) {
  check_bytes(source, text.size());
  if (text.find('\0') != std::string_view::npos) {
    throw BadInput(
        fmt::format("{}: this is UTF-16, a workbook, an archive or not text at all; unpack it, or save it as "
                    "CSV in UTF-8",
                    source));
  }
  text = without_byte_order_mark(text);
  DataTable table{source};
  if (is_arff(text)) {
    read_arff(text, table);
  } else if (is_libsvm(text)) {
    read_libsvm(text, table);
  } else {
    read_delimited(text, options, table);
  }
  if (table.rows() == 0) throw BadInput(fmt::format("{}: it has no rows of data", source));
  compose_texts(table);
  complete_names(table);
  return table;
}

DataTable read_table(const std::filesystem::path& path, const TableOptions& options) {
  return parse_table(read_file(path, max_table_bytes / 1'000'000), path.string(), options);
}

std::optional<int> find_column(const DataTable& table, std::string_view name) {
  const auto& columns = table.columns;
  auto found = std::ranges::find(columns, name, &TableColumn::name);
  if (found == columns.end()) {
    const auto is_alike = [wanted = folded(name)](const TableColumn& one) {
      return folded(one.name) == wanted;
    };
    if (std::ranges::count_if(columns, is_alike) != 1) return std::nullopt;
    found = std::ranges::find_if(columns, is_alike);
  }
  return found - columns.begin();
}

int chosen_column(const DataTable& table, std::string_view choice) {
  int number = 0;
  const char* end = choice.data() + choice.size();
  if (std::from_chars(choice.data(), end, number).ptr == end && number >= 1 &&
      number <= std::ssize(table.columns))
    return number - 1;
  if (const std::optional<int> found = find_column(table, choice)) return *found;
  std::vector<std::string> names(table.columns.size());
  std::ranges::transform(table.columns, names.begin(), &TableColumn::name);
  throw BadInput(fmt::format("{} has no column '{}'; give a number from 1 to {}, or one of: {}", table.source,
                             choice, names.size(), listed(names)));
}

std::uint64_t fingerprint(const DataTable& table) {
  std::uint64_t hash = 0;
  for (const TableColumn& column : table.columns) {
    hash = hash_bytes(std::as_bytes(std::span(column.numbers)), hash_text(column.name, hash));
    hash = hash_bytes(std::as_bytes(std::span(column.rows)), hash);
    for (int row = 0; row < std::ssize(column.ends); ++row) {
      if (std::isnan(column.numbers[row])) hash = hash_text(column.text(row), hash);
    }
  }
  return hash;
}

}  // namespace brood
