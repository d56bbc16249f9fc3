// Numbers and blanks as spreadsheets write them.
#pragma once

#include <optional>
#include <string_view>

#include "engine/table/data_table.h"

namespace brood {

/// A finite number such as 12, +1.5 or 1e-3.
std::optional<double> plain_number(std::string_view text);

/// With either decimal mark, marks between thousands, and perhaps a unit.
bool looks_like_number(std::string_view text);

/// The "mm" of "39 mm" or the "$" of "$5". Empty for a bare number.
std::string_view unit_in(std::string_view text);

/// NA, ?, #DIV/0! and the like: a blank in any column.
bool is_missing(std::string_view text);
/// Also what is a blank among numbers but may be a category elsewhere, such as a dash.
bool is_missing_number(std::string_view text);

/// Fills in the `numbers` of every column from its texts. Unless it is given, the decimal mark is the one
/// that more cells need; where none needs either, as with 1,250, it is the usual one, or without that a comma
/// if `comma_if_unsure`.
void read_numbers(DataTable& table, const TableOptions& options, bool comma_if_unsure);

}  // namespace brood
