// Decides what each column is, and learns its statistics.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "engine/table/encoding.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// The rarer categories of a column are treated as unseen.
constexpr std::size_t max_categories = 100;
/// Below this many rows, values that never repeat say nothing about a column.
constexpr int fewest_rows_of_identifiers = 12;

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
  ColumnFitter(const DataTable& table, int index, std::span<const int> rows)
      : table_(table), column_(table.columns[index]), first_(index == 0), rows_(rows) {
    for (const int row : rows) {
      if (!std::isnan(column_.numbers[row])) numbers_.push_back(column_.numbers[row]);
      if (column_.is_word(row)) word_rows_.push_back(row);
    }
  }

  /// A few words among many numbers are faults rather than categories.
  bool is_numeric() const {
    const std::size_t words = word_rows_.size();
    const bool ticked_with_ones =
        numbers_.size() < rows_.size() && std::ranges::count(numbers_, 1) == std::ssize(numbers_);
    return !column_.nominal && !ticked_with_ones && !numbers_.empty() &&
           (words * 9 <= numbers_.size() || (words == 1 && numbers_.size() > 2));
  }

  EncodedColumn as_numeric(bool chosen, bool standardise) const {
    if (!word_rows_.empty()) {
      const int row = word_rows_.front();
      throw BadInput(
          fmt::format("{}: '{:.40}' is not a number; correct it, leave it blank, or name the column in "
                      "--categorical or --ignore",
                      table_.place(row, column_), column_.text(row)));
    }
    EncodedColumn encoded{column_.name, ColumnRole::constant,
                          static_cast<int>(rows_.size() - numbers_.size())};
    if (numbers_.empty() || std::ranges::min(numbers_) == std::ranges::max(numbers_)) return encoded;
    encoded.role = !chosen && are_identifiers(numbers_, table_, column_, first_) ? ColumnRole::identifier
                                                                                 : ColumnRole::numeric;
    if (!encoded.is_used()) return encoded;

    // In long double, whose range holds the square of any double.
    long double mean = 0;
    long double squares = 0;
    for (const double number : numbers_) mean += number;
    mean /= numbers_.size();
    for (const double number : numbers_) squares += (number - mean) * (number - mean);
    if (standardise) {
      encoded.offset = static_cast<double>(mean);
      encoded.scale = static_cast<double>(std::sqrt(squares / rows_.size()));
    }
    encoded.blank_features = {standardise ? 0 : static_cast<float>(mean)};
    encoded.unit = column_.unit;
    return encoded;
  }

  EncodedColumn as_categorical(bool chosen) const {
    EncodedColumn encoded{column_.name, ColumnRole::categorical};
    std::map<std::string, int> sizes;
    for (const int row : rows_) ++sizes[column_.category(row)];
    encoded.blanks = sizes[""];
    sizes.erase("");
    const int filled = static_cast<int>(rows_.size()) - encoded.blanks;
    if (sizes.empty() || (sizes.size() == 1 && encoded.blanks == 0)) encoded.role = ColumnRole::constant;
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
  const DataTable& table_;
  const TableColumn& column_;
  bool first_;
  std::span<const int> rows_;
  std::vector<double> numbers_;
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

}  // namespace

Encoding fit_encoding(const DataTable& table, int label, std::span<const int> rows,
                      const EncodingOptions& options) {
  const std::map<int, ColumnRole> roles = chosen_roles(table, label, options);
  Encoding encoding{table.format, table.has_header,    table.columns[label].name, label,
                    {},           options.standardise, table.decimal_mark};
  for (int index = 0; index < std::ssize(table.columns); ++index) {
    if (index == label) continue;
    const ColumnFitter fitter(table, index, rows);
    const bool chosen = roles.contains(index);
    if (chosen && roles.at(index) == ColumnRole::ignored) {
      encoding.columns.push_back({table.columns[index].name, ColumnRole::ignored});
    } else if (chosen ? roles.at(index) == ColumnRole::numeric : fitter.is_numeric()) {
      encoding.columns.push_back(fitter.as_numeric(chosen, options.standardise));
    } else {
      encoding.columns.push_back(fitter.as_categorical(chosen));
    }
  }
  if (encoding.features() == 0) {
    throw BadInput(fmt::format("{}: no column can be a feature ({}); name one in --numeric or --categorical",
                               table.source, fmt::join(describe(encoding), "; ")));
  }
  return encoding;
}

Encoding refit_encoding(Encoding encoding, const DataTable& table, std::span<const int> rows) {
  for (int index = 0; index < std::ssize(encoding.columns); ++index) {
    EncodedColumn& column = encoding.columns[index];
    if (!column.is_used()) continue;
    const ColumnFitter fitter(table, encoding.position_of(index), rows);
    column = column.role == ColumnRole::numeric ? fitter.as_numeric(true, encoding.standardised)
                                                : fitter.as_categorical(true);
  }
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
  return lines;
}

}  // namespace brood
