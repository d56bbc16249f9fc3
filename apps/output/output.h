// Results, on standard output: the same values as JSON, as text for people, or as CSV.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "apps/command.h"

namespace brood {

/// An empty optional is null.
using Cell = std::variant<std::int64_t, std::optional<double>, std::string>;

/// In JSON, a list with an object for each row.
struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  bool single = false;  ///< it has one row, and in JSON is that object alone
};

struct Field {
  std::string key;
  std::variant<Cell, Table> value;
};

using Result = std::vector<Field>;

/// As JSON if --json was given, and otherwise as aligned text.
void print(const Result& result, const Arguments& arguments);

/// Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_text(const Table& table);
void print_csv(const Table& table);

/// Prints a table of any length a few rows at a time: as `print_csv` does, or with --json as one field.
class TableStream {
 public:
  TableStream(const std::string& key, std::vector<std::string> columns, const Arguments& arguments);
  void add(std::vector<std::vector<Cell>> rows);
  void finish() const;

 private:
  std::vector<std::string> columns_;
  bool json_;
  bool empty_ = true;
};

/// Throws std::system_error if the text cannot be written.
void print_text(std::string_view text);

}  // namespace brood
