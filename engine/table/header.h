// Finds where the data of a delimited file begins, below any title, header and row of units.
#pragma once

#include "engine/table/data_table.h"
#include "engine/table/records.h"

namespace brood {

struct Heading {
  std::optional<Record> header;  ///< with as many cells as the sample is wide
  int data_after_line = 0;
};

Heading find_heading(const Sample& sample, const TableOptions& options);

}  // namespace brood
