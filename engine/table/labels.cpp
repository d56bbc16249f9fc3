#include "engine/table/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "engine/table/numbers.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// A last column of numbers with more values than this is a measurement if the first has classes in words.
constexpr std::size_t most_numbered_classes = 10;

bool has_words(const TableColumn& column) {
  for (int row = 0; row < std::ssize(column.ends); ++row) {
    if (column.is_word(row)) return true;
  }
  return false;
}

/// Its different numbers, up to one more than `most_numbered_classes`. A sparse column is taken to have a 0.
std::set<double> numbers_in(const TableColumn& column) {
  std::set<double> numbers;
  if (column.sparse) numbers.insert(0);
  for (const double number : column.numbers) {
    if (!std::isnan(number) && numbers.size() <= most_numbered_classes) numbers.insert(number);
  }
  return numbers;
}

bool holds_only_numbers(const TableColumn& column) {
  return !has_words(column) && !numbers_in(column).empty();
}

/// Empty if the column can be the label.
std::string objection_to(const DataTable& table, int label) {
  constexpr std::size_t most_fractional_classes = 20;
  const TableColumn& column = table.columns[label];
  std::map<std::string, int> sizes;
  int labelled = 0;
  bool fractional = false;
  const bool numbered = holds_only_numbers(column);
  for (int row = 0; row < table.rows() && sizes.size() <= max_table_classes; ++row) {
    const std::string category = column.category(row);
    if (category.empty() || (numbered && std::isnan(column.number(row)))) continue;
    ++sizes[category];
    ++labelled;
    fractional |= column.number(row) > std::floor(column.number(row));
  }
  if (sizes.size() < 2) return sizes.empty() ? "it is empty" : "all its rows have the same value";
  if (fractional && sizes.size() > most_fractional_classes) return "it holds measurements, not classes";
  if (sizes.size() > max_table_classes)
    return fmt::format("it has more than {} different values", max_table_classes);
  if (2 * std::ssize(sizes) > labelled)
    return fmt::format("it has {} different values in {} rows", sizes.size(), labelled);
  return {};
}

void check_label(const DataTable& table, int label) {
  const std::string objection = objection_to(table, label);
  if (objection.empty()) return;
  throw BadInput(fmt::format("{}: '{}' cannot be the label, as {}; give the column of classes with --label",
                             table.source, table.columns[label].name, objection));
}

}  // namespace

int choose_label(const DataTable& table, std::string_view choice) {
  if (table.columns.size() < 2)
    throw BadInput(fmt::format("{}: it has one column; a label and a feature are needed", table.source));
  if (table.rows() == 1)
    throw BadInput(fmt::format("{}: it has only a header, or one row; add rows of data", table.source));
  if (table.format == TableFormat::libsvm) {
    if (choice.empty() || chosen_column(table, choice) == 0) return 0;
    throw BadInput(fmt::format(
        "{}: the label of a LIBSVM file is the first value of each row; leave out --label", table.source));
  }
  if (!choice.empty()) return chosen_column(table, choice);
  std::vector<std::optional<int>> candidates;
  for (const char* name : {"label", "class", "target", "outcome", "diagnosis", "species"})
    candidates.push_back(find_column(table, name));
  int last = static_cast<int>(table.columns.size()) - 1;
  while (last > 1 && !table.columns[last].named && table.columns[last].letters.empty()) --last;
  const TableColumn& ending = table.columns[last];
  if (!ending.nominal && !has_words(ending) && numbers_in(ending).size() > most_numbered_classes &&
      has_words(table.columns.front()))
    candidates.emplace_back(0);
  candidates.insert(candidates.end(), {last, 0});
  for (const std::optional<int>& candidate : candidates) {
    if (candidate && objection_to(table, *candidate).empty()) return *candidate;
  }
  return last;
}

Classes find_classes(const DataTable& table, int label) {
  check_label(table, label);
  Classes found;
  labels_of(table, label, found);
  std::vector<int> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int index) {
    return std::pair(plain_number(found.categories[index]).value_or(INFINITY), found.categories[index]);
  });
  Classes classes;
  for (const int index : order) {
    classes.names.push_back(found.names[index]);
    classes.categories.push_back(found.categories[index]);
  }
  return classes;
}

std::vector<std::int32_t> labels_of(const DataTable& table, int label, Classes& classes) {
  const TableColumn& column = table.columns[label];
  std::map<std::string, int> indices;
  for (int index = 0; index < classes.size(); ++index) indices[classes.categories[index]] = index;
  std::vector<std::int32_t> labels(table.rows(), no_label);
  // Known classes speak for a table whose labels are all dashes.
  const bool dash_is_blank = holds_only_numbers(column) || (classes.size() > 0 && !has_words(column));
  for (int row = 0; row < table.rows(); ++row) {
    const std::string category = column.category(row);
    if (category.empty() || (dash_is_blank && is_missing_number(category) && !indices.contains(category)))
      continue;
    const auto [found, is_new] = indices.try_emplace(category, classes.size());
    labels[row] = found->second;
    if (!is_new) continue;
    if (classes.size() == max_table_classes) {
      throw BadInput(fmt::format("{}: there are more than {} classes; is this the label?",
                                 table.place(row, column), max_table_classes));
    }
    const std::string_view name = column.ends.empty() ? category : column.text(row);
    if (name.size() > max_class_letters) {
      throw BadInput(fmt::format("{}: the name of a class has more than {} bytes; is this the label?",
                                 table.place(row, column), max_class_letters));
    }
    classes.names.emplace_back(name);
    classes.categories.push_back(category);
  }
  return labels;
}

}  // namespace brood
