// The readers behind `parse_table`. Each fills an empty table that has its `source`.
#pragma once

#include <string_view>

#include "engine/table/data_table.h"

namespace brood {

/// Walks through text whose lines end in LF, CRLF or CR.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  bool next();
  /// With its line end.
  std::string_view text() const { return line_; }
  int number() const { return number_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  int number_ = 0;
};

[[noreturn]] void refuse_line(const DataTable& table, int line, std::string_view cause);
/// These throw BadInput past the limit.
void check_columns(const DataTable& table, std::int64_t columns);
void check_cells(const DataTable& table, std::int64_t cells);

bool is_arff(std::string_view text);
void read_arff(std::string_view text, DataTable& table);

bool is_libsvm(std::string_view text);
void read_libsvm(std::string_view text, DataTable& table);
std::string libsvm_column_name(int index);

void read_delimited(std::string_view text, const TableOptions& options, DataTable& table);

}  // namespace brood
