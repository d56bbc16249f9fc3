// Rows that are copies of one another, which must not be both trained and tested on.
#pragma once

#include <span>
#include <vector>

#include "engine/table/encoding.h"

namespace brood {

/// For each of `rows`, the place among them of the first with the same cells in the columns that `encoding`
/// uses, whatever its label. Repeats that chance explains are not copies, since new rows will repeat as well:
/// see docs/svm.md. If there are copies, there are at least two originals for each of `classes` on average.
std::vector<int> find_originals(const DataTable& table, const Encoding& encoding, std::span<const int> rows,
                                int classes);

/// Those of `other_rows`, in another table with the encoding's columns, that are not copies of any of `rows`.
std::vector<int> without_copies(const DataTable& other, std::span<const int> other_rows,
                                const DataTable& table, const Encoding& encoding, std::span<const int> rows,
                                int classes);

}  // namespace brood
