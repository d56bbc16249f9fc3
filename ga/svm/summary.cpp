#include "ga/svm/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace brood {
namespace {

/// Single letters and numbers are codes, in which case and punctuation mean something.
void add_spelt_alike(const std::vector<std::string>& names, std::vector<std::string>& pairs) {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : names) {
    const auto [first, is_new] = spellings.try_emplace(folded(name), name);
    if (!is_new && first->first.size() > 1 &&
        std::isdigit(static_cast<unsigned char>(first->first.front())) == 0)
      pairs.push_back(fmt::format("'{}' and '{}'", first->second, name));
  }
}

void summarise_classes(const LabelledTable& data, const SvmSettings& settings,
                       std::vector<std::string>& lines) {
  const std::vector<int> sizes = data.class_sizes(data.rows);
  std::vector<std::string> all;
  std::vector<std::string> small;
  std::vector<std::string> alike;
  add_spelt_alike(data.classes.names, alike);
  for (int label = 0; label < data.classes.size(); ++label) {
    all.push_back(fmt::format("{} ({})", data.classes.names[label], sizes[label]));
    if (sizes[label] < settings.folds) small.push_back(all.back());
  }
  lines.push_back(fmt::format("label: {}{}", data.table.columns[data.label].name,
                              settings.label.empty() ? " (--label chooses another)" : ""));
  lines.push_back(fmt::format("{} classes: {}", all.size(), listed(all)));
  if (!small.empty())
    lines.push_back("classes with fewer rows than folds, whose scores are unsure: " + listed(small));
  if (!alike.empty()) lines.push_back("classes that are spelt alike but kept apart: " + listed(alike));
  if (std::ranges::max(sizes) >= 0.9 * static_cast<double>(data.rows.size()) && !settings.balanced_fitness)
    lines.emplace_back(
        "one class has nearly all rows; consider --fitness balanced-accuracy --class-weights balanced");
  if (const auto unlabelled = data.table.rows() - std::ssize(data.rows); unlabelled > 0)
    lines.push_back(fmt::format("rows left out for having no label: {}", unlabelled));
}

}  // namespace

std::vector<std::string> summarise(const LabelledTable& data, const Encoding& encoding,
                                   const SvmSettings& settings) {
  const DataTable& table = data.table;
  std::vector<std::string> lines{fmt::format("{} rows of {} columns give {} features", table.rows(),
                                             table.columns.size(), encoding.features())};
  lines.insert(lines.end(), table.notes.begin(), table.notes.end());
  summarise_classes(data, settings, lines);
  std::ranges::move(describe(encoding), std::back_inserter(lines));
  std::vector<std::string> alike;
  for (const EncodedColumn& column : encoding.columns) add_spelt_alike(column.categories, alike);
  if (!alike.empty()) lines.push_back("categories that are spelt alike but kept apart: " + listed(alike));
  encode(encoding, table, data.rows, &lines);
  return lines;
}

}  // namespace brood
