#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/input/options.h"
#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "ga/network/preparation.h"

namespace brood {
namespace {

Table class_table(const Audit& audit) {
  Table table{{"class", "training", "validation", "test"}};
  for (const ClassCount& count : audit.classes)
    table.rows.push_back({count.name, count.training, count.validation, count.test});
  return table;
}

Table problem_table(const Audit& audit) {
  Table table{{"problem", "cause", "files"}};
  for (const std::string& name : audit.empty_classes)
    table.rows.push_back({"empty", "it has no usable image", name});
  for (const SkippedFile& skipped : audit.skipped)
    table.rows.push_back({"skipped", skipped.cause, skipped.file});
  const auto add = [&](const char* problem, const Copies& copies, const char* cause) {
    for (const std::vector<std::string>& names : copies.examples)
      table.rows.push_back({problem, cause, fmt::format("{}", fmt::join(names, " = "))});
  };
  add("conflict", audit.conflicts, "their labels differ");
  add("leak", audit.test_leaks, "they are in the test set and outside it");
  add("leak", audit.validation_leaks, "they are in the training and the validation set");
  add("duplicate", audit.duplicates, "their pixels are the same");
  return table;
}

void run(const Arguments& arguments) {
  const Stopwatch stopwatch;
  ConsoleReporter reporter;
  const DataSet data = load_and_audit(arguments.text("DATA"), settings_from_flags(arguments), reporter);
  const ImageShape image = data.training->shape;
  Result result{{"format", data.format},
                {"image", fmt::format("{}x{}x{}", image.channels, image.height, image.width)},
                {"classes", class_table(data.audit)},
                {"problems", problem_table(data.audit)},
                {"training_fingerprint", fingerprint(*data.training)},
                {"test_fingerprint", data.test ? fingerprint(*data.test) : "none"}};
  result.push_back({"seconds", stopwatch.seconds()});
  print(result, arguments);
}

}  // namespace

Command audit_command() {
  std::vector<Option> options = with_settings({data_option()}, {Topic::training});
  std::erase_if(options, [](const Option& option) {
    return option.name != "DATA" && option.name != "--image-size" && option.name != "--test-share";
  });
  return {"audit", "Load images as a search would, and list classes, skipped files, duplicates and leaks",
          "brood audit photos", options, run};
}

}  // namespace brood
