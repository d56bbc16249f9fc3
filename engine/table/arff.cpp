// Weka's attribute-relation file format, dense or sparse.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "engine/table/formats.h"
#include "engine/table/numbers.h"
#include "engine/text.h"

namespace brood {
namespace {

char unescaped(char letter) {
  if (letter == 'n') return '\n';
  if (letter == 'r') return '\r';
  return letter == 't' ? '\t' : letter;
}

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
      word += rest_[at] == '\\' && at + 1 < rest_.size() ? unescaped(rest_[++at]) : rest_[at];
    }
    refuse("a quote is opened and never closed; close it");
  }

  std::string_view rest_;
  int line_;
  const DataTable& table_;
};

class Reader {
 public:
  explicit Reader(DataTable& table) : table_(table) {}

  void read_attribute(Words& words) {
    check_columns(table_, std::ssize(table_.columns) + 1);
    TableColumn& column = table_.columns.emplace_back(TableColumn{.name = words.next(), .named = true});
    Attribute& attribute = attributes_.emplace_back();
    if (words.consume('{')) {
      while (!words.consume('}')) {
        const std::string value = words.next();
        if (attribute.values.empty()) attribute.omitted = value;
        attribute.values.insert(value);
      }
      // How files of text say whether a word occurs.
      column.sparse = attribute.omitted == "0" && attribute.values == std::set<std::string>{"0", "1"};
    } else {
      const std::string type = folded(words.next());
      column.sparse = type == "numeric" || type == "real" || type == "integer";
      if (!column.sparse && type != "string" && type != "date")
        words.refuse(fmt::format("the type '{:.40}' is not numeric, string, date or a list in braces", type));
    }
    column.nominal = !column.sparse;
    if (column.nominal) nominal_.push_back(attributes_.size() - 1);
  }

  /// Short sparse rows may stand for a great many cells, so these are counted before any is stored.
  void check_rows(Lines lines) const {
    std::int64_t rows = 0;
    while (lines.next()) rows += Words(lines, table_).done() ? 0 : 1;
    check_cells(table_, rows * std::ssize(nominal_));
  }

  void read_row(Words& words) {
    std::size_t count = words.consume('{') ? read_sparse_cells(words) : 0;
    for (; !words.done(); ++count) {
      if (words.consume('{'))
        words.refuse("rows with weights are not supported; remove the weight in braces");
      const std::string cell = words.next();
      if (count < attributes_.size()) store(words, count, cell);
    }
    if (count != attributes_.size())
      words.refuse(fmt::format("it has {} values for {} attributes; write ? for a missing one", count,
                               attributes_.size()));
    check_cells(table_, cells_);
  }

 private:
  struct Attribute {
    std::string omitted;  ///< the value that a sparse row leaves out
    std::set<std::string> values;
    int last_row = -1;  ///< that gave it a value
  };

  /// Returns the number of attributes, since all then have a value.
  std::size_t read_sparse_cells(Words& words) {
    while (!words.consume('}')) {
      const double index = plain_number(words.next()).value_or(-1);
      if (index < 0 || index >= static_cast<double>(attributes_.size()) || index != std::floor(index))
        words.refuse(fmt::format("expected an index from 0 to {} before each value", attributes_.size() - 1));
      store(words, static_cast<std::size_t>(index), words.next());
    }
    for (const std::size_t index : nominal_) {
      if (attributes_[index].last_row != table_.rows()) store(words, index, attributes_[index].omitted);
    }
    return attributes_.size();
  }

  void store(const Words& words, std::size_t index, const std::string& cell) {
    Attribute& attribute = attributes_[index];
    TableColumn& column = table_.columns[index];
    if (std::exchange(attribute.last_row, table_.rows()) == table_.rows())
      words.refuse(fmt::format("index {} is given twice; remove one", index));
    const std::optional<double> number = plain_number(cell);
    if (!column.nominal && !number && !is_missing(cell))
      words.refuse(fmt::format("'{:.40}' is not a number, as '{}' must be; write ? if it is unknown", cell,
                               column.name));
    if (!cell.empty() && !attribute.values.empty() && !attribute.values.contains(cell))
      words.refuse(
          fmt::format("'{:.40}' is not a declared value of '{}'; correct or declare it", cell, column.name));
    ++cells_;
    if (!column.nominal) return column.append(table_.rows(), number.value_or(NAN));
    // Sparse rows repeat a declared value without spelling it.
    if ((letters_ += std::ssize(cell)) > max_table_bytes)
      words.refuse("its values, written out, pass the limit of 2 GB; use fewer rows");
    column.append(cell);
    column.numbers.push_back(number.value_or(NAN));
  }

  DataTable& table_;
  std::vector<Attribute> attributes_;
  std::vector<std::size_t> nominal_;
  std::int64_t cells_ = 0;
  std::int64_t letters_ = 0;
};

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
  Reader reader(table);
  bool in_data = false;
  for (Lines lines(text); lines.next();) {
    Words words(lines, table);
    if (words.done()) continue;
    if (in_data) {
      reader.read_row(words);
      table.lines.push_back(lines.number());
      continue;
    }
    const std::string keyword = folded(words.next());
    if (keyword == "attribute") {
      reader.read_attribute(words);
    } else if (keyword == "data" && !table.columns.empty()) {
      reader.check_rows(lines);
      in_data = true;
    } else if (keyword != "relation") {
      words.refuse("expected @attribute, or after those @data");
    }
  }
  table.notes.emplace_back("ARFF");
}

}  // namespace brood
