// From a table's cells to a model's features. It is fitted to training rows, never sees a label, and is saved
// with the model.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/table/data_table.h"
#include "kernels/svm/features.h"

namespace brood {

/// These two keep the encoding within the header of a model file.
inline constexpr int max_features = 1'000'000;
inline constexpr int max_encoding_letters = 10'000'000;  ///< bytes of names and categories

enum class ColumnRole : std::uint8_t { numeric, categorical, constant, identifier, ignored, switched_off };

std::string_view to_string(ColumnRole role);

/// A numeric column gives the feature (x - offset) / scale. A categorical one gives a feature of 0 or 1 for
/// each of its categories, so an unseen category gives zeros. A blank gives each feature's training mean.
struct EncodedColumn {
  std::string name;
  ColumnRole role = ColumnRole::numeric;
  double offset = 0;
  double scale = 1;
  std::vector<std::string> categories;
  std::vector<float> blank_features;
  std::string unit;  ///< a number may have this one or none

  bool is_used() const { return role == ColumnRole::numeric || role == ColumnRole::categorical; }
  /// One category or a blank, which here is an answer and gives 0.
  bool is_tick_box() const { return categories.size() == 1; }
  int features() const { return is_used() ? static_cast<int>(blank_features.size()) : 0; }
  bool operator==(const EncodedColumn&) const = default;
};

struct Encoding {
  TableFormat format = TableFormat::delimited;
  bool has_header = false;
  std::string label;
  int label_position = 0;              ///< among all the table's columns, from 0
  std::vector<EncodedColumn> columns;  ///< all but the label, in the table's order
  bool standardised = true;
  std::string decimal_mark;  ///< of the training table
  /// It has a great many numeric columns, nearly all zero in any row, as counts of words are. Standardising
  /// then only scales down those that pass ±1, which keeps the zeros and any tf-idf weights.
  bool mostly_zeros = false;

  /// Of `columns[index]` in the training table.
  int position_of(int index) const { return index < label_position ? index : index + 1; }
  int features() const;
  bool gives_sparse_rows() const;
  bool operator==(const Encoding&) const = default;
};

/// Columns are given as for `chosen_column`.
struct EncodingOptions {
  std::vector<std::string> numeric;
  std::vector<std::string> categorical;
  std::vector<std::string> ignored;
  bool standardise = true;
};

/// Looks at `rows` only. Throws BadInput for a word among numbers, if no column is of any use, or past a
/// limit.
Encoding fit_encoding(const DataTable& table, int label, std::span<const int> rows,
                      const EncodingOptions& options);

/// Keeps the columns' roles, and learns their statistics anew from `rows`.
Encoding refit_encoding(Encoding encoding, const DataTable& table, std::span<const int> rows);

/// A line for each role, naming its columns.
std::vector<std::string> describe(const Encoding& encoding);

/// How to read another table for this encoding.
TableOptions options_for(const Encoding& encoding);

/// The features of `rows`, which must differ, from the training table or any other with its columns. These
/// are found by name if both tables have a header, and otherwise by position, with or without the label. Adds
/// to `notes` what it imputed. Throws BadInput for a missing column, a word among numbers, or too many cells.
svm::Features encode(const Encoding& encoding, const DataTable& table, std::span<const int> rows,
                     std::vector<std::string>* notes = nullptr);

/// The same for any number of rows, some at a time.
void encode_in_batches(const Encoding& encoding, const DataTable& table, std::span<const int> rows,
                       std::vector<std::string>* notes,
                       const std::function<void(std::span<const int> rows, const svm::Features&)>& take);

/// Where another table has the label, if it has it.
std::optional<int> find_label(const Encoding& encoding, const DataTable& table);

std::vector<int> all_rows(const DataTable& table);

}  // namespace brood
