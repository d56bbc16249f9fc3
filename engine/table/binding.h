#pragma once

#include <vector>

#include "engine/table/encoding.h"

namespace brood {

/// The table's column for each of the encoding's, or null for one that is not used. See `encode`.
std::vector<const TableColumn*> bind_columns(const Encoding& encoding, const DataTable& table);

}  // namespace brood
