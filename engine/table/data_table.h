// A table as its file has it, before any choice of label or encoding: see docs/tables.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/table/names.h"

namespace brood {

inline constexpr std::int64_t max_table_bytes = 2'000'000'000;
inline constexpr std::int64_t max_table_cells = 200'000'000;  ///< not counting the zeros that are left out
inline constexpr int max_table_columns = 250'000;

struct TableColumn {
  std::string name;             ///< unique in its table; "column 3" where the file gives none
  bool named = false;           ///< by the file
  bool nominal = false;         ///< declared so by the file, whatever its cells look like
  std::vector<double> numbers;  ///< NaN where a cell is blank or not a finite number
  std::string letters;          ///< the cells' texts, end to end; none in a column that was read as numbers
  std::vector<std::uint32_t> ends;
  std::string unit;       ///< that was taken off its numbers, such as "mm"
  bool sparse = false;    ///< it has no texts, and `numbers` leaves out the zeros
  std::vector<int> rows;  ///< if sparse: of each of `numbers`, ascending

  void append(std::string_view cell);
  /// For a sparse column, in the order of the rows.
  void append(int row, double number);
  double number(int row) const;
  /// Empty for a blank.
  std::string_view text(int row) const;
  /// What identifies the cell as a category: one text for 1, +1 and 1.0. Empty for a blank.
  std::string category(int row) const;
  /// Neither a number nor something that stands for a missing one.
  bool is_word(int row) const;
};

enum class TableFormat : std::uint8_t { delimited, libsvm, arff };

struct DataTable {
  std::string source;  ///< the file's name, for messages
  TableFormat format = TableFormat::delimited;
  bool has_header = false;
  std::vector<TableColumn> columns;
  std::vector<int> lines;          ///< on which each row starts, from 1
  std::vector<std::string> notes;  ///< how the file was read, and what in it was passed over
  std::string decimal_mark;        ///< "." or ","; empty if nothing in the file or the options spoke of it
  bool ends_in_separator = false;  ///< the last column has no name and not even a ? or NA

  int rows() const { return static_cast<int>(lines.size()); }
  /// "file, line 3, column 'age'"
  std::string place(int row, const TableColumn& column) const;
};

struct TableOptions {
  std::optional<bool> header;         ///< of a delimited file; found from the contents by default
  std::optional<bool> decimal_comma;  ///< likewise
  std::vector<std::string> names;     ///< a row that holds these is the header
  bool trust_names = false;  ///< and without them only words above numbers make one: for files of few rows
  std::string usual_mark;    ///< the decimal mark where the cells do not decide
  int kept_columns = 1;      ///< only past these is an empty last column taken for a stray separator
};

/// Reads CSV and its relatives, ARFF, or LIBSVM's sparse format, which it tells apart by their contents.
/// Throws BadInput, naming the file, the line, the cause and the remedy.
DataTable read_table(const std::filesystem::path& path, const TableOptions& options = {});
DataTable parse_table(std::string_view text, const std::string& source, const TableOptions& options = {});

/// The column of exactly that name, or else the only one that differs from it in case or punctuation.
std::optional<int> find_column(const DataTable& table, std::string_view name);

/// The column that a user means by a number from 1, or else by a name. Throws BadInput, listing the columns.
int chosen_column(const DataTable& table, std::string_view choice);

/// Depends on the cells and the names, not on how the file spells or separates them.
std::uint64_t fingerprint(const DataTable& table);

}  // namespace brood
