#include "engine/table/records.h"

#include <csv.h>

#include <algorithm>
#include <exception>
#include <map>

#include "engine/table/data_table.h"
#include "engine/table/formats.h"
#include "engine/text.h"

namespace brood {
namespace {

constexpr std::size_t sampled_records = 200;

struct Collector {
  char separator;
  Record record;
  bool complete = false;
  std::exception_ptr error;  ///< must not unwind through C

  static void on_cell(void* text, std::size_t size, void* self) {
    Collector& collector = *static_cast<Collector*>(self);
    const std::string_view cell = trimmed({static_cast<const char*>(text), size});
    // One cell past the limit is enough for the refusal.
    if ((cell.empty() && collector.separator == ' ') || collector.record.cells.size() > max_table_columns)
      return;
    try {
      collector.record.cells.emplace_back(cell);
    } catch (...) {
      collector.error = std::current_exception();
    }
  }

  static void on_record(int /*line_end*/, void* self) { static_cast<Collector*>(self)->complete = true; }
};

class Parser {
 public:
  Parser(char separator, unsigned char options) {
    csv_init(&state_, options);
    csv_set_delim(&state_, separator);
    csv_set_blk_size(&state_, 1 << 20);
  }
  ~Parser() { csv_free(&state_); }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  csv_parser* get() { return &state_; }

 private:
  csv_parser state_{};
};

/// The sample, and the share of its records that have its width.
std::pair<Sample, double> sample_with(std::string_view text, char separator) {
  Sample sample{separator};
  std::map<int, int> widths;
  const int open_quote = for_each_record(text, separator, [&](Record& record) {
    if (record.cells.size() > 1) ++widths[static_cast<int>(record.cells.size())];
    sample.records.push_back(std::move(record));
    return sample.records.size() < sampled_records;
  });
  int most = 0;
  for (const auto& [width, count] : widths) {
    if (count >= most) sample.width = width;
    most = std::max(most, count);
  }
  const double share = most / std::max<double>(sample.records.size() + (open_quote != 0 ? 1 : 0), 1);
  return {std::move(sample), share};
}

}  // namespace

int for_each_record(std::string_view text, char separator, const std::function<bool(Record&)>& take) {
  Parser parser(separator, 0);  // not strict, so that 5" is a cell like any other
  // To that parser "Big" Joe is a quote still open, which takes in the rows down to the next quoted cell. So
  // a record of several lines must pass a strict one too.
  Parser strict(separator, CSV_STRICT);
  const char* record_start = nullptr;
  const auto swallows_rows = [&](std::string_view last_line) {
    const std::size_t size = last_line.data() + last_line.size() - record_start;
    return record_start != last_line.data() &&
           csv_parse(strict.get(), record_start, size, nullptr, nullptr, nullptr) != size;
  };

  Collector collector{separator};
  Record& record = collector.record;
  const auto hand_over = [&] {
    if (collector.error) std::rethrow_exception(collector.error);
    if (!collector.complete) return true;
    const bool go_on = std::ranges::all_of(record.cells, &std::string::empty) || take(record);
    record.cells.clear();
    record.line = 0;
    collector.complete = false;
    return go_on;
  };
  Lines lines(text);
  while (lines.next()) {
    const std::string_view line = lines.text();
    if (record.line == 0 && trimmed(line).empty()) continue;
    if (record.line == 0) {
      record.line = lines.number();
      record_start = line.data();
    }
    if (csv_parse(parser.get(), line.data(), line.size(), Collector::on_cell, Collector::on_record,
                  &collector) != line.size()) {
      throw std::bad_alloc();
    }
    if (collector.complete && swallows_rows(line)) return record.line;
    if (!hand_over()) return 0;
  }
  csv_set_opts(parser.get(), CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(parser.get(), Collector::on_cell, Collector::on_record, &collector) != 0 ||
      (collector.complete && swallows_rows(lines.text())))
    return record.line;
  hand_over();
  return 0;
}

Sample sample_records(std::string_view text) {
  std::pair<Sample, double> best{{}, -1};
  // A comma may also be a decimal mark, so it loses ties. Spaces occur in any text, so they come last.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (separator == ' ' && best.second > 0.25) break;
    if (best.second >= 0 && text.find(separator) == std::string_view::npos) continue;
    auto tried = sample_with(text, separator);
    if (tried.second > best.second) best = std::move(tried);
  }
  return std::move(best.first);
}

}  // namespace brood
