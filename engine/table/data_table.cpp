#include "engine/table/data_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <unordered_set>

#include "engine/files.h"
#include "engine/hash.h"
#include "engine/table/formats.h"
#include "engine/table/numbers.h"
#include "engine/utf8.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// Only names and cells are checked, since old ARFF files have other encodings in their comments.
void check_utf8(const DataTable& table) {
  constexpr std::string_view cause = "the text is not UTF-8; save the file as UTF-8";
  for (const TableColumn& column : table.columns) {
    const std::string text = column.letters + column.name;
    if (std::ranges::none_of(text, [](unsigned char letter) { return letter >= 0x80; })) continue;
    const std::size_t length = utf8_length(text);
    if (length == text.size()) continue;
    if (length >= column.letters.size()) throw BadInput(fmt::format("{}, header: {}", table.source, cause));
    refuse_line(table, table.lines[std::ranges::upper_bound(column.ends, length) - column.ends.begin()],
                cause);
  }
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

std::string_view TableColumn::text(int row) const {
  if (ends.empty()) return {};
  const std::uint32_t start = row == 0 ? 0 : ends[row - 1];
  return std::string_view(letters).substr(start, ends[row] - start);
}

std::string TableColumn::category(int row) const {
  const bool has_unit = !text(row).empty() && text(row).find_last_of("0123456789.") + 1 < text(row).size();
  if (std::isnan(numbers[row]) || has_unit) return std::string(text(row));
  return fmt::format("{}", numbers[row] + 0.0);  // which also makes -0 into 0
}

bool TableColumn::is_word(int row) const { return std::isnan(numbers[row]) && !is_missing_number(text(row)); }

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

void check_table_size(const DataTable& table, std::int64_t rows, std::int64_t columns) {
  if (columns <= max_table_columns && rows * columns <= max_table_cells) return;
  throw BadInput(fmt::format("{}: {} rows of {} columns pass the limit of {} columns or {} cells; use fewer",
                             table.source, rows, columns, max_table_columns, max_table_cells));
}

DataTable parse_table(std::string_view text, const std::string& source, const TableOptions& options) {
  if (text.find('\0') != std::string_view::npos) {
    throw BadInput(
        fmt::format("{}: this is UTF-16, a workbook, an archive or not text at all; unpack it, or save it as "
                    "CSV in UTF-8",
                    source));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  DataTable table{source};
  if (is_arff(text)) {
    read_arff(text, table);
  } else if (is_libsvm(text)) {
    read_libsvm(text, table);
  } else {
    read_delimited(text, options, table);
  }
  if (table.rows() == 0) throw BadInput(fmt::format("{}: it has no rows of data", source));
  check_utf8(table);
  complete_names(table);
  return table;
}

DataTable read_table(const std::filesystem::path& path, const TableOptions& options) {
  std::error_code unknown;
  if (const std::uintmax_t bytes = std::filesystem::file_size(path, unknown);
      !unknown && bytes > max_table_bytes) {
    throw BadInput(fmt::format("{}: it is larger than the limit of 2 GB; use fewer rows", path.string()));
  }
  return parse_table(read_file(path), path.string(), options);
}

std::string folded(std::string_view name) {
  std::string kept;
  for (const unsigned char letter : name) {
    if (letter >= 0x80 || std::isalnum(letter) != 0) kept += static_cast<char>(std::tolower(letter));
  }
  return kept;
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

std::string listed(const std::vector<std::string>& names) {
  const std::size_t shown = names.size() > 12 ? 10 : names.size();
  const std::string first = fmt::format("{}", fmt::join(names.begin(), names.begin() + shown, ", "));
  return shown == names.size() ? first : fmt::format("{} and {} more", first, names.size() - shown);
}

std::uint64_t fingerprint(const DataTable& table) {
  std::uint64_t hash = 0;
  for (const TableColumn& column : table.columns) {
    hash = hash_bytes(std::as_bytes(std::span(column.numbers)), hash_text(column.name, hash));
    for (int row = 0; row < table.rows(); ++row) {
      if (std::isnan(column.numbers[row])) hash = hash_text(column.text(row), hash);
    }
  }
  return hash;
}

}  // namespace brood
