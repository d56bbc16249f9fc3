#include "apps/report/data_cards.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

using Json = nlohmann::json;

/// Of many classes, the largest and the smallest.
Markup class_sizes(const Json& classes) {
  constexpr std::ptrdiff_t each_end = 6;
  std::vector<Bar> rows;
  for (const Json& one : classes) {
    const std::int64_t size = one.at("training");
    rows.push_back({one.at("name"), static_cast<double>(size), grouped(size)});
  }
  std::string title = "Training images by class";
  if (std::ssize(rows) > 2 * each_end) {
    std::ranges::stable_sort(rows, std::greater{}, &Bar::value);
    rows.erase(rows.begin() + each_end, rows.end() - each_end);
    title = fmt::format("Training images of the {0} largest and the {0} smallest classes", each_end);
  }
  return html("<h3>{}</h3>{}", title, bars(rows));
}

/// An example is a skipped file and its cause, or a group of names.
Markup examples_of(const Json& finding, std::string_view title) {
  const Json& examples = finding.at("examples");
  std::vector<std::vector<Markup>> rows;
  for (const Json& example : examples) {
    Markup& cell = rows.emplace_back(1).front();
    if (example.is_object()) {
      cell = html("<code>{}</code>: {}", example.at("file").get<std::string>(),
                  example.at("cause").get<std::string>());
      continue;
    }
    for (const Json& name : example) cell += html("<code>{}</code><br>", name.get<std::string>());
  }
  const std::int64_t count = finding.at("count");
  return folded(
      fmt::format("{} ({}{})", title,
                  count > std::ssize(examples) ? fmt::format("the first {} of ", examples.size()) : "",
                  grouped(count)),
      table({{}}, rows));
}

}  // namespace

std::vector<std::string> stored_classes(RunStore& store) { return Json::parse(store.fact("classes")); }

Card audit_card(RunStore& store) {
  const std::string stored = store.fact("audit");
  if (stored.empty()) return {};
  const Json audit = Json::parse(stored);
  Markup body = bullets(audit.at("findings"));
  body += class_sizes(audit.at("classes"));
  body += examples_of(audit.at("skipped"), "Skipped files");
  body += examples_of(audit.at("duplicates"), "Groups of identical images");
  body += examples_of(audit.at("conflicts"), "Groups with more than one label");
  body += examples_of(audit.at("validation_leaks"), "Groups shared with the validation images");
  body += examples_of(audit.at("test_leaks"), "Groups shared with the test images");
  return {"Audit of the data", "Made before any training.", body};
}

}  // namespace brood::report
