#include "engine/table/header.h"

#include <algorithm>
#include <set>
#include <span>

#include "engine/table/numbers.h"

namespace brood {
namespace {

/// A header is looked for in this many records.
constexpr std::size_t most_heading_records = 30;

bool is_word(std::string_view cell) { return !is_missing_number(cell) && !looks_like_number(cell); }

int filled_cells(const Record& record) {
  return static_cast<int>(record.cells.size() - std::ranges::count(record.cells, ""));
}

/// What the records that may be data hold in each column.
class Body {
 public:
  explicit Body(const Sample& sample) : width_(sample.width), numeric_(sample.width), bare_(sample.width) {
    for (const Record& record : sample.records) {
      if (std::ssize(record.cells) == width_) records_.push_back(&record);
    }
    // The later half, which is below the heading even in a file of one row.
    const auto later = std::span(records_).subspan(records_.size() / 2);
    for (int column = 0; column < width_; ++column) {
      int lead = 0;
      for (const Record* record : later) {
        if (!is_missing_number(record->cells[column])) lead += is_word(record->cells[column]) ? -1 : 1;
      }
      numeric_[column] = lead > 0;
      bare_[column] =
          std::ranges::all_of(later, [&](const Record* one) { return unit_in(one->cells[column]).empty(); });
    }
  }

  /// The record at the body's width, if it can be a header of it.
  std::optional<Record> fitted(Record record) const {
    std::vector<std::string>& cells = record.cells;
    while (std::ssize(cells) > width_ && cells.back().empty()) cells.pop_back();
    if (std::ssize(cells) == width_ - 1 && width_ > 2) {
      // Either the rows end in a separator, or they start with a row name as R writes them.
      const bool trailing =
          std::ranges::all_of(records_, [](const Record* one) { return one->cells.back().empty(); });
      cells.emplace(trailing ? cells.end() : cells.begin());
    }
    return std::ssize(cells) == width_ ? std::optional(record) : std::nullopt;
  }

  struct Tally {
    int words = 0;
    int numbers = 0;
  };

  /// Of the record's cells that stand above numbers.
  Tally tally(const Record& record) const {
    Tally tally;
    for (int column = 0; column < width_; ++column) {
      const std::string& cell = record.cells[column];
      if (!numeric_[column] || is_missing_number(cell)) continue;
      const bool is_name = is_word(cell) || (bare_[column] && !unit_in(cell).empty());  // such as 400nm
      ++(is_name ? tally.words : tally.numbers);
    }
    return tally;
  }

  /// For headers that words above numbers do not give away: those of text columns, and those that are
  /// numbers in order, such as 0, 1, 2, years or wavelengths.
  bool stands_apart(const Record& record) const {
    std::vector<double> numbers;
    bool above_categories = false;
    for (int column = 0; column < width_; ++column) {
      const std::string& cell = record.cells[column];
      if (const std::optional<double> number = plain_number(cell)) numbers.push_back(*number);
      if (!is_word(cell)) continue;
      std::multiset<std::string_view> below;
      for (const Record* other : records_) {
        if (other->line > record.line) below.insert(other->cells[column]);
      }
      if (below.contains(cell)) return false;
      above_categories |= numeric_[column] || std::ranges::adjacent_find(below) != below.end();
    }
    if (std::ranges::count(numeric_, true) == 0) return above_categories;
    if (numbers.size() < 3 || std::ssize(numbers) < tally(record).numbers) return false;
    const auto always = [&](auto holds) {
      return std::ranges::adjacent_find(numbers, std::not_fn(holds)) == numbers.end();
    };
    if (above_categories) return always(std::less()) || always(std::greater());
    return numbers.size() > 3 && numbers.front() == 0 &&
           always([](double one, double next) { return next == one + 1; });
  }

 private:
  int width_;
  std::vector<bool> numeric_;
  std::vector<bool> bare_;  ///< of units
  std::vector<const Record*> records_;
};

/// Names that are numbers could be data, so all of them are needed; of other names, half.
bool holds_names(const Record& record, const std::vector<std::string>& names) {
  std::set<std::string> cells;
  for (const std::string& cell : record.cells) cells.insert(folded(cell));
  std::size_t words = 0;
  std::size_t words_found = 0;
  std::size_t found = 0;
  for (const std::string& name : names) {
    const std::size_t here = cells.count(folded(name));
    found += here;
    if (looks_like_number(name)) continue;
    ++words;
    words_found += here;
  }
  return (words > 0 && 2 * words_found >= words) || (found > 1 && found == names.size());
}

}  // namespace

Heading find_heading(const Sample& sample, const TableOptions& options) {
  const Body body(sample);
  // Down to the first row of numbers. A title, or groups above the names, fill fewer cells than the names.
  std::vector<Record> top;
  for (const Record& record :
       std::span(sample.records).first(std::min(sample.records.size(), most_heading_records))) {
    const std::optional<Record> fitted = body.fitted(record);
    if (!fitted ||
        2 * filled_cells(*fitted) < std::min(sample.width, filled_cells(sample.records.back()) + 1))
      continue;
    const Body::Tally tally = body.tally(*fitted);
    const bool has_numbers = tally.numbers > tally.words;
    top.push_back(*fitted);
    if (has_numbers) break;
  }
  if (top.empty()) return {};

  const auto is_wordy = [&](const Record& one) {
    return body.tally(one).words >= std::max(body.tally(one).numbers, 1);
  };
  auto header = std::ranges::find_if(top, [&](const Record& one) { return holds_names(one, options.names); });
  if (header == top.end()) {
    header = std::ranges::max_element(
        top, {}, [&](const Record& one) { return is_wordy(one) ? filled_cells(one) : 0; });
    const bool evident = is_wordy(*header) || (!options.trust_names && body.stands_apart(*header));
    if (!options.header.value_or(evident)) header = top.end();
  }

  Heading heading;
  if (header == top.end() || options.header == false) {
    // Lines of one cell are titles. Anything wider is data, or is refused as damaged data.
    for (const Record& record : sample.records) {
      if (filled_cells(record) > 1 && !record.cells.front().starts_with('#')) break;
      if (std::ssize(record.cells) == sample.width && body.tally(record).numbers > 0) break;
      heading.data_after_line = record.line;
    }
    if (sample.width == 1) heading.data_after_line = 0;
    return heading;
  }
  heading = {*header, header->line};
  if (const auto units = header + 1;
      units != top.end() && body.tally(*units).numbers == 0 && body.tally(*units).words > 1)
    heading.data_after_line = units->line;
  return heading;
}

}  // namespace brood
