// Which column is the label, and which class each row has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/table/data_table.h"

namespace brood {

inline constexpr int max_table_classes = 500;
inline constexpr int max_class_letters = 1000;
inline constexpr std::int32_t no_label = -1;

struct Classes {
  std::vector<std::string> names;       ///< as the table first spells them
  std::vector<std::string> categories;  ///< the same, as `TableColumn::category` gives them

  int size() const { return static_cast<int>(names.size()); }
  bool operator==(const Classes&) const = default;
};

/// `choice` is a name or a number from 1. If it is empty: a column with a name such as "class", or else the
/// last column, or else the first, provided that its values look like classes. Words in the first come before
/// many numbers in the last. Throws BadInput.
int choose_label(const DataTable& table, std::string_view choice);

/// In the order of their numbers or texts. Throws BadInput unless there are two or more, and they repeat.
Classes find_classes(const DataTable& table, int label);

/// Each row's index into `classes`, or `no_label`. A class that is not there yet is appended.
std::vector<std::int32_t> labels_of(const DataTable& table, int label, Classes& classes);

}  // namespace brood
