// The rows of a delimited file, as libcsv splits them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace brood {

struct Record {
  int line = 0;  ///< on which it starts
  std::vector<std::string> cells;
};

/// Calls `take` with each record that has a cell which is not empty, until it returns false. A space as the
/// separator stands for any run of spaces. Returns the line of a quote that is not closed, where it stops, or
/// 0.
int for_each_record(std::string_view text, char separator, const std::function<bool(Record&)>& take);

/// The first records of a file, cut by the separator that gives most of them one width.
struct Sample {
  char separator = ',';
  int width = 1;
  std::vector<Record> records;
};

Sample sample_records(std::string_view text);

}  // namespace brood
