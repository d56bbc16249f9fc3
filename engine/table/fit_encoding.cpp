// Decides what each column is, and learns its statistics.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "engine/table/encoding.h"
#include "engine/table/row_selection.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// The rarer categories of a column are treated as unseen.
constexpr std::size_t max_categories = 100;
/// Below this many rows, values that never repeat say nothing about a column.
constexpr int fewest_rows_of_identifiers = 12;
/// What makes an encoding's numbers `mostly_zeros`.
constexpr int fewest_columns_of_zeros = 1000;
constexpr double least_share_of_zeros = 0.9;

bool is_named_like_identifier(const TableColumn& column) {
  const std::string& name = column.name;
  for (const char* word : {"id", "index", "key", "no", "row", "rownames", "rownumber"}) {
    if (folded(name) == word) return true;
  }
  return std::ranges::any_of(std::initializer_list<const char*>{"_id", " id", "-id", ".id", "Id", "ID"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

/// Whole numbers are identifiers where pandas and R put a row index, however the rows were sampled. Elsewhere
/// they must seldom repeat, and be named so, or count the rows, or come first, have no name and be all long.
bool are_identifiers(std::vector<double> numbers, const DataTable& table, const TableColumn& column,
                     bool first) {
  if (std::ranges::any_of(numbers, [](double one) { return one != std::floor(one); })) return false;
  if ((first && table.has_header && !column.named) || folded(column.name) == "unnamed0") return true;
  const auto count = static_cast<double>(numbers.size());
  if (count < fewest_rows_of_identifiers) return false;
  const bool in_order = std::ranges::is_sorted(numbers);
  std::ranges::sort(numbers);
  const double least = numbers.front();
  const double span = numbers.back() - least;
  const auto distinct = static_cast<double>(std::unique(numbers.begin(), numbers.end()) - numbers.begin());
  if (distinct < 0.85 * count) return false;
  const bool counts_rows =
      distinct == count && span < std::max<double>(2 * count, table.rows()) && (in_order || count > 50);
  return is_named_like_identifier(column) || counts_rows || (first && !column.named && least >= 10'000);
}

class ColumnFitter {
 public:
  ColumnFitter(const DataTable& table, int index, const RowSelection& rows)
      : table_(table), column_(table.columns[index]), first_(index == 0), rows_(rows), zeros_(rows.size()) {
    rows.for_each_stored(column_, [&](int /*place*/, int row, double number) {
      --zeros_;
      if (!std::isnan(number)) {
        numbers_.push_back(number);
      } else if (column_.is_word(row)) {
        word_rows_.push_back(row);
      }
    });
  }

  std::int64_t zeros() const { return zeros_ + std::ranges::count(numbers_, 0); }

  /// A few words among many numbers are faults rather than categories.
  bool is_numeric() const {
    const auto words = std::ssize(word_rows_);
    const bool ticked_with_ones = count() < rows_.size() && std::ranges::count(numbers_, 1) == count();
    return !column_.nominal && !ticked_with_ones && count() > 0 &&
           (words * 9 <= count() || (words == 1 && count() > 2));
  }

  EncodedColumn as_numeric(bool chosen, const Encoding& encoding) const {
    if (!word_rows_.empty()) {
      const int row = word_rows_.front();
      throw BadInput(
          fmt::format("{}: '{:.40}' is not a number; correct it, leave it blank, or name the column in "
                      "--categorical or --ignore",
                      table_.place(row, column_), column_.text(row)));
    }
    if (numbers_.empty()) return {column_.name, ColumnRole::constant};
    const auto [least, most] = std::ranges::minmax(numbers_);
    if (least == most && zeros_ == 0) return {column_.name, ColumnRole::constant};
    if (!chosen && zeros_ <= 1 && are_identifiers(numbers_, table_, column_, first_))
      return {column_.name, ColumnRole::identifier};

    // In long double, whose range holds the square of any double.
    long double mean = 0;
    for (const double number : numbers_) mean += number;
    mean /= count();
    EncodedColumn encoded{column_.name, ColumnRole::numeric};
    if (encoding.standardised && encoding.mostly_zeros) {
      if (least < -1 || most > 1) {
        // Scaling alone would leave next to nothing of the differences between years, say.
        if (zeros_ == 0) encoded.offset = std::clamp(0.0, least, most);
        encoded.scale = std::max(encoded.offset - least, most - encoded.offset);
      }
    } else if (encoding.standardised) {
      long double squares = zeros_ * mean * mean;
      for (const double number : numbers_) squares += (number - mean) * (number - mean);
      encoded.offset = static_cast<double>(mean);
      encoded.scale = static_cast<double>(std::sqrt(squares / rows_.size()));
    }
    encoded.blank_features = {
        static_cast<float>((static_cast<double>(mean) - encoded.offset) / encoded.scale)};
    encoded.unit = column_.unit;
    return encoded;
  }

  EncodedColumn as_categorical(bool chosen) const {
    EncodedColumn encoded{column_.name, ColumnRole::categorical};
    std::map<std::string, int> sizes;
    rows_.for_each(column_,
                   [&](int /*place*/, int row, double /*number*/) { ++sizes[column_.category(row)]; });
    const int filled = rows_.size() - sizes[""];
    sizes.erase("");
    if (sizes.empty() || (sizes.size() == 1 && filled == rows_.size())) encoded.role = ColumnRole::constant;
    if (!chosen && filled >= fewest_rows_of_identifiers && 3 * std::ssize(sizes) > 2 * filled)
      encoded.role = ColumnRole::identifier;
    if (!encoded.is_used()) return encoded;

    std::vector<std::pair<std::string, int>> kept(sizes.begin(), sizes.end());
    std::ranges::stable_sort(kept, std::greater(), &std::pair<std::string, int>::second);
    kept.resize(std::min(kept.size(), max_categories));
    std::ranges::sort(kept);
    for (const auto& [category, size] : kept) {
      encoded.categories.push_back(category);
      encoded.blank_features.push_back(static_cast<float>(size) / static_cast<float>(filled));
    }
    if (encoded.is_tick_box()) encoded.blank_features = {0};
    return encoded;
  }

 private:
  int count() const { return static_cast<int>(numbers_.size()) + zeros_; }

  const DataTable& table_;
  const TableColumn& column_;
  bool first_;
  const RowSelection& rows_;
  int zeros_;                    ///< that a sparse column leaves out
  std::vector<double> numbers_;  ///< the others
  std::vector<int> word_rows_;
};

std::map<int, ColumnRole> chosen_roles(const DataTable& table, int label, const EncodingOptions& options) {
  std::map<int, ColumnRole> roles;
  const auto choose = [&](const std::vector<std::string>& choices, ColumnRole role) {
    for (const std::string& choice : choices) {
      const int index = chosen_column(table, choice);
      if (index != label && roles.emplace(index, role).first->second == role) continue;
      throw BadInput(fmt::format("{}: '{}' cannot be {} as well as {}", table.source,
                                 table.columns[index].name, to_string(role),
                                 index == label ? "the label" : to_string(roles[index])));
    }
  };
  choose(options.numeric, ColumnRole::numeric);
  choose(options.categorical, ColumnRole::categorical);
  choose(options.ignored, ColumnRole::ignored);
  return roles;
}

/// In a model's header, where it is JSON within a JSON string, and so is escaped twice.
std::size_t stored_bytes(std::string_view name) {
  std::size_t bytes = 0;
  for (const unsigned char letter : name) bytes += letter < ' ' ? 7 : letter == '"' || letter == '\\' ? 4 : 1;
  return bytes;
}

void check_size(const Encoding& encoding, const DataTable& table) {
  if (encoding.features() == 0) {
    throw BadInput(fmt::format("{}: no column can be a feature ({}); name one in --numeric or --categorical",
                               table.source, fmt::join(describe(encoding), "; ")));
  }
  if (encoding.features() > max_features) {
    throw BadInput(fmt::format("{}: its categories make {} features, past the limit of {}; use fewer columns",
                               table.source, encoding.features(), max_features));
  }
  std::size_t letters = stored_bytes(encoding.label);
  for (const EncodedColumn& column : encoding.columns) {
    letters += stored_bytes(column.name) + stored_bytes(column.unit);
    for (const std::string& category : column.categories) letters += stored_bytes(category);
    if (letters <= max_encoding_letters) continue;
    throw BadInput(fmt::format(
        "{}: names and categories pass the limit of {} MB at '{:.40}'; shorten them, or use --ignore",
        table.source, max_encoding_letters / 1'000'000, column.name));
  }
}

}  // namespace

Encoding fit_encoding(const DataTable& table, int label, std::span<const int> rows,
                      const EncodingOptions& options) {
  const std::map<int, ColumnRole> roles = chosen_roles(table, label, options);
  Encoding encoding{table.format, table.has_header,    table.columns[label].name, label,
                    {},           options.standardise, table.decimal_mark};
  const RowSelection selection(rows);
  int numeric_columns = 0;
  double zeros = 0;
  for (int index = 0; index < std::ssize(table.columns); ++index) {
    if (index == label) continue;
    const ColumnFitter fitter(table, index, selection);
    const bool chosen = roles.contains(index);
    if (chosen && roles.at(index) == ColumnRole::ignored) {
      encoding.columns.push_back({table.columns[index].name, ColumnRole::ignored});
    } else if (chosen ? roles.at(index) == ColumnRole::numeric : fitter.is_numeric()) {
      encoding.columns.push_back(fitter.as_numeric(chosen, encoding));
    } else {
      encoding.columns.push_back(fitter.as_categorical(chosen));
    }
    if (encoding.columns.back().role != ColumnRole::numeric) continue;
    ++numeric_columns;
    zeros += static_cast<double>(fitter.zeros());
  }
  check_size(encoding, table);
  encoding.mostly_zeros = numeric_columns >= fewest_columns_of_zeros &&
                          zeros >= least_share_of_zeros * numeric_columns * selection.size();
  if (encoding.mostly_zeros) return refit_encoding(std::move(encoding), table, rows);
  return encoding;
}

Encoding refit_encoding(Encoding encoding, const DataTable& table, std::span<const int> rows) {
  const RowSelection selection(rows);
  for (int index = 0; index < std::ssize(encoding.columns); ++index) {
    EncodedColumn& column = encoding.columns[index];
    if (!column.is_used()) continue;
    const ColumnFitter fitter(table, encoding.position_of(index), selection);
    column =
        column.role == ColumnRole::numeric ? fitter.as_numeric(true, encoding) : fitter.as_categorical(true);
  }
  check_size(encoding, table);
  return encoding;
}

std::string_view to_string(ColumnRole role) {
  constexpr std::array names{"numeric", "categorical", "constant", "identifier", "ignored", "switched-off"};
  return names.at(static_cast<std::size_t>(role));
}

std::vector<std::string> describe(const Encoding& encoding) {
  std::map<ColumnRole, std::vector<std::string>> names;
  for (const EncodedColumn& column : encoding.columns) {
    names[column.role].push_back(
        column.categories.empty() ? column.name
                                  : fmt::format("{} ({} categories)", column.name, column.categories.size()));
  }
  std::vector<std::string> lines;
  for (const auto& [role, columns] : names) {
    const bool used = EncodedColumn{.role = role}.is_used();
    lines.push_back(fmt::format("{}{}: {}", used ? "" : "left out as ", to_string(role), listed(columns)));
  }
  if (encoding.mostly_zeros && encoding.standardised)
    lines.emplace_back("the numbers are mostly zeros, so columns are only brought within -1 and 1");
  return lines;
}

}  // namespace brood
