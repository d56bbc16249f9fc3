// Weka's attribute-relation file format, dense or sparse.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/table/formats.h"
#include "engine/table/numbers.h"
#include "engine/text.h"

namespace brood {
namespace {

/// The words of one line. They are parted by commas or spaces, may be quoted, and end at a % outside quotes.
class Words {
 public:
  Words(const Lines& lines, const DataTable& table)
      : rest_(lines.text()), line_(lines.number()), table_(table) {}

  bool done() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" ,\t\r\n"), rest_.size()));
    return rest_.empty() || rest_.front() == '%';
  }

  bool consume(char mark) {
    if (done() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Empty for the ? that marks a missing value.
  std::string next() {
    if (done() || rest_.front() == '{' || rest_.front() == '}')
      refuse("a value is missing or a brace is misplaced");
    if (rest_.front() == '\'' || rest_.front() == '"') return quoted();
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" ,\t\r\n{}%"));
    rest_.remove_prefix(word.size());
    return std::string(word == "?" ? "" : word);
  }

  [[noreturn]] void refuse(std::string_view cause) const { refuse_line(table_, line_, cause); }

 private:
  std::string quoted() {
    std::string word;
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      if (rest_[at] == rest_.front()) {
        rest_.remove_prefix(at + 1);
        return word;
      }
      if (rest_[at] == '\\' && at + 1 < rest_.size()) ++at;
      word += rest_[at];
    }
    refuse("a quote is opened and never closed; close it");
  }

  std::string_view rest_;
  int line_;
  const DataTable& table_;
};

struct Attribute {
  bool numeric = false;
  std::string omitted;  ///< the value that a sparse row leaves out
  std::set<std::string> values;
};

Attribute read_attribute(Words& words, DataTable& table) {
  check_table_size(table, 1, std::ssize(table.columns) + 1);
  TableColumn& column = table.columns.emplace_back(TableColumn{.name = words.next(), .named = true});
  Attribute attribute;
  if (words.consume('{')) {
    column.nominal = true;
    while (!words.consume('}')) {
      const std::string value = words.next();
      if (attribute.values.empty()) attribute.omitted = value;
      attribute.values.insert(value);
    }
    return attribute;
  }
  const std::string type = folded(words.next());
  if (type == "numeric" || type == "real" || type == "integer") return {true, "0"};
  if (type != "string" && type != "date")
    words.refuse(fmt::format("the type '{:.40}' is not numeric, string, date or a list in braces", type));
  column.nominal = true;
  return attribute;
}

std::vector<std::string> read_cells(Words& words, const std::vector<Attribute>& attributes) {
  std::vector<std::string> cells;
  if (words.consume('{')) {
    for (const Attribute& attribute : attributes) cells.push_back(attribute.omitted);
    while (!words.consume('}')) {
      const double index = plain_number(words.next()).value_or(-1);
      if (index < 0 || index >= static_cast<double>(cells.size()) || index != std::floor(index))
        words.refuse(fmt::format("expected an index from 0 to {} before each value", cells.size() - 1));
      cells[static_cast<std::size_t>(index)] = words.next();
    }
  }
  while (!words.done()) {
    if (words.consume('{')) words.refuse("rows with weights are not supported; remove the weight in braces");
    cells.push_back(words.next());
  }
  if (cells.size() != attributes.size())
    words.refuse(fmt::format("it has {} values for {} attributes; write ? for a missing one", cells.size(),
                             attributes.size()));
  return cells;
}

void read_row(Words& words, const std::vector<Attribute>& attributes, DataTable& table) {
  check_table_size(table, table.rows() + 1, std::ssize(attributes));
  const std::vector<std::string> cells = read_cells(words, attributes);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::string& cell = cells[index];
    const Attribute& attribute = attributes[index];
    TableColumn& column = table.columns[index];
    const std::optional<double> number = plain_number(cell);
    if (attribute.numeric && !number && !is_missing(cell))
      words.refuse(fmt::format("'{:.40}' is not a number, as '{}' must be; write ? if it is unknown", cell,
                               column.name));
    if (!cell.empty() && !attribute.values.empty() && !attribute.values.contains(cell))
      words.refuse(
          fmt::format("'{:.40}' is not a declared value of '{}'; correct or declare it", cell, column.name));
    if (!attribute.numeric) column.append(cell);
    column.numbers.push_back(number.value_or(NAN));
  }
}

}  // namespace

bool is_arff(std::string_view text) {
  for (Lines lines(text); lines.next();) {
    const std::string_view line = trimmed(lines.text());
    if (line.empty() || line.starts_with('%')) continue;
    return line.starts_with('@') && folded(line.substr(0, line.find_first_of(" \t"))) == "relation";
  }
  return false;
}

void read_arff(std::string_view text, DataTable& table) {
  table.format = TableFormat::arff;
  table.has_header = true;
  std::vector<Attribute> attributes;
  bool in_data = false;
  for (Lines lines(text); lines.next();) {
    Words words(lines, table);
    if (words.done()) continue;
    if (in_data) {
      read_row(words, attributes, table);
      table.lines.push_back(lines.number());
      continue;
    }
    const std::string keyword = folded(words.next());
    if (keyword == "attribute") {
      attributes.push_back(read_attribute(words, table));
    } else if (keyword == "data" && !attributes.empty()) {
      in_data = true;
    } else if (keyword != "relation") {
      words.refuse("expected @attribute, or after those @data");
    }
  }
  table.notes.emplace_back("ARFF");
}

}  // namespace brood
