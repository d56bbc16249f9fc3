#include "apps/output/output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>
#include <utility>

#include "apps/output/printable.h"
#include "engine/json.h"
#include "engine/table/numbers.h"

namespace brood {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Cell& cell) {
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return *integer;
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  const auto& real = std::get<std::optional<double>>(cell);
  return real ? Json(*real) : Json();
}

Json json_of(const Table& table) {
  Json rows = Json::array();
  for (const std::vector<Cell>& cells : table.rows) {
    // Inserting by key would search the earlier ones, and a prediction may have a column for each class.
    auto& row = rows.emplace_back(Json::object()).get_ref<Json::object_t&>();
    row.reserve(cells.size());
    for (std::size_t column = 0; column < cells.size(); ++column)
      row.emplace_back(table.columns.at(column), json_of(cells[column]));
  }
  return table.single ? rows.at(0) : rows;
}

std::string readable(const Cell& cell) {
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return std::to_string(*integer);
  if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
  const auto& real = std::get<std::optional<double>>(cell);
  if (!real) return "-";
  if (*real != 0 && std::abs(*real) < 0.001) return fmt::format("{:.2e}", *real);
  return fmt::format("{:.{}f}", *real, std::abs(*real) < 10 ? 4 : 1);
}

std::string aligned(const std::vector<std::vector<Cell>>& rows) {
  std::vector<std::size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const std::vector<Cell>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), readable(row[column]).size());
    }
  }
  std::string text;
  for (const std::vector<Cell>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += fmt::format("{:{}}  ", readable(row[column]), widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::vector<std::vector<Cell>> with_header(const Table& table) {
  std::vector<std::vector<Cell>> rows{{table.columns.begin(), table.columns.end()}};
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  return rows;
}

/// The tables, then the single values.
std::string readable(const Result& result) {
  std::vector<std::string> blocks;
  std::vector<std::vector<Cell>> singles;
  for (const Field& field : result) {
    if (const auto* table = std::get_if<Table>(&field.value)) {
      blocks.push_back(aligned(with_header(*table)));
    } else {
      std::string label = field.key;
      std::ranges::replace(label, '_', ' ');
      singles.push_back({label, std::get<Cell>(field.value)});
    }
  }
  if (!singles.empty()) blocks.push_back(aligned(singles));
  return fmt::format("{}", fmt::join(blocks, "\n"));
}

std::string csv_field(const Cell& cell) {
  const auto* stored = std::get_if<std::string>(&cell);
  if (stored == nullptr) return json_of(cell).is_null() ? "" : json_of(cell).dump();
  // A program that reads the output needs the exact names.
  static const bool terminal = isatty(STDOUT_FILENO) == 1;
  const bool formula = stored->find_first_of("=+-@\t\r") == 0 && !plain_number(*stored);
  std::string text = (formula ? "'" : "") + (terminal ? printable(*stored) : *stored);
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string csv_lines(const std::vector<std::vector<Cell>>& rows) {
  std::string text;
  for (const std::vector<Cell>& row : rows) {
    std::vector<std::string> fields(row.size());
    std::ranges::transform(row, fields.begin(), csv_field);
    text += fmt::format("{}\n", fmt::join(fields, ","));
  }
  return text;
}

}  // namespace

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "standard output");
  }
}

void print(const Result& result, const Arguments& arguments) {
  if (!arguments.has("--json")) return print_text(readable(result));
  Json object = Json::object();
  for (const Field& field : result) {
    object[field.key] = std::visit([](const auto& value) { return json_of(value); }, field.value);
  }
  print_text(json_text<Json>(object, 2) + "\n");
}

std::string csv_text(const Table& table) { return csv_lines(with_header(table)); }

void print_csv(const Table& table) { print_text(csv_text(table)); }

TableStream::TableStream(const std::string& key, std::vector<std::string> columns, const Arguments& arguments)
    : columns_(std::move(columns)), json_(arguments.has("--json")) {
  print_text(json_ ? fmt::format("{{{}: [", Json(key).dump()) : csv_lines(with_header({columns_})));
}

void TableStream::add(std::vector<std::vector<Cell>> rows) {
  if (!json_) return print_text(csv_lines(rows));
  std::string text;
  for (const Json& row : json_of(Table{columns_, std::move(rows)})) {
    text += std::exchange(empty_, false) ? "\n  " : ",\n  ";
    text += json_text<Json>(row);
  }
  print_text(text);
}

void TableStream::finish() const {
  if (json_) print_text("\n]}\n");
}

}  // namespace brood
