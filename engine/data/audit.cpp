#include "engine/data/audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "engine/data/parts.h"
#include "engine/json.h"
#include "engine/wording.h"

namespace brood {
namespace {

using Lines = std::vector<std::string>;
using Json = nlohmann::ordered_json;

template <class Item>
std::span<const Item> first(const std::vector<Item>& items, std::size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

int total(const Audit& audit, int ClassCount::*part) {
  int sum = 0;
  for (const ClassCount& count : audit.classes) sum += count.*part;
  return sum;
}

void describe_classes(const Audit& audit, Lines& lines) {
  constexpr int few_images = 10;
  const int validation = total(audit, &ClassCount::validation);
  lines.push_back(fmt::format("{}: {} training{} and {} test images of {}x{}x{}, {} classes", audit.format,
                              total(audit, &ClassCount::training),
                              validation > 0 ? fmt::format(", {} validation", validation) : "",
                              total(audit, &ClassCount::test), audit.image.channels, audit.image.height,
                              audit.image.width, audit.classes.size()));
  Lines all;
  Lines small;
  Lines like_parts;
  for (const ClassCount& count : audit.classes) {
    all.push_back(fmt::format("{} ({})", count.name, count.training));
    if (count.training < few_images) small.push_back(all.back());
    if (audit.format == class_folders_format && part_named(count.name) != nullptr)
      like_parts.push_back(all.back());
  }
  lines.push_back("training images by class: " + listed(all));
  if (!small.empty())
    lines.push_back(fmt::format("classes with fewer than {} training images: {}", few_images, listed(small)));
  if (!like_parts.empty()) {
    lines.push_back(fmt::format(
        "trained on as classes, though named like parts of the data: {}; move away any that is not a class",
        listed(like_parts)));
  }
  if (!audit.empty_classes.empty())
    lines.push_back("folders with no usable image, which are not classes: " + listed(audit.empty_classes));
}

void describe_test(const Audit& audit, Lines& lines) {
  constexpr std::size_t few_images = 100;
  if (audit.test == TestSource::none)
    lines.emplace_back("there is no test set, so there will be no test accuracy");
  if (audit.test != TestSource::held_out) return;
  lines.push_back(fmt::format(
      "the data has no test set, so brood holds out {}{}", counted(audit.held_out.size(), "image"),
      audit.held_out.size() < few_images ? "; that gives only a rough accuracy" : ""));
}

void describe_skipped(const Audit& audit, Lines& lines) {
  constexpr std::size_t most = 10;
  for (const SkippedFile& skipped : first(audit.skipped, most))
    lines.push_back(fmt::format("skipped {}: {}", skipped.file, skipped.cause));
  if (audit.skipped.size() > most)
    lines.push_back(fmt::format("skipped {}", counted(audit.skipped.size() - most, "more file")));
  if (audit.lost_bands) {
    lines.emplace_back(
        "TIFF files have bands besides RGB and transparency, which are left out; to train on a fourth, use "
        "NumPy arrays");
  }
}

void describe_copies(const Copies& copies, std::string_view kind, std::string_view effect, Lines& lines) {
  if (copies.groups == 0) return;
  const Lines& example = copies.examples.front();
  lines.push_back(fmt::format("{}: {}, such as {} = {}; {}", kind, counted(copies.groups, "image"),
                              example.front(), example.back(), effect));
}

Json json_of(const Copies& copies) { return {{"count", copies.groups}, {"examples", copies.examples}}; }

}  // namespace

std::vector<std::string> findings_of(const Audit& audit) {
  Lines lines;
  describe_classes(audit, lines);
  describe_test(audit, lines);
  describe_skipped(audit, lines);
  describe_copies(audit.duplicates, "duplicated", "copies stay in one split", lines);
  describe_copies(audit.conflicts, "under conflicting labels", "check the labels", lines);
  describe_copies(audit.validation_leaks, "in both the training and the validation set",
                  "fitness leaves them out", lines);
  describe_copies(audit.test_leaks, "in the test set and outside it", "they flatter the test accuracy",
                  lines);
  return lines;
}

std::string to_json(const Audit& audit) {
  constexpr std::size_t most_skipped = 100;
  Json classes = Json::array();
  for (const ClassCount& count : audit.classes) {
    classes.push_back({{"name", count.name},
                       {"training", count.training},
                       {"validation", count.validation},
                       {"test", count.test}});
  }
  Json skipped = Json::array();
  for (const SkippedFile& file : first(audit.skipped, most_skipped))
    skipped.push_back({{"file", file.file}, {"cause", file.cause}});
  const Json json{{"version", 1},
                  {"format", audit.format},
                  {"image", {audit.image.channels, audit.image.height, audit.image.width}},
                  {"classes", classes},
                  {"empty_classes", audit.empty_classes},
                  {"test", std::array{"given", "held-out", "none"}.at(static_cast<int>(audit.test))},
                  {"held_out", audit.held_out},
                  {"skipped", {{"count", audit.skipped.size()}, {"examples", skipped}}},
                  {"duplicates", json_of(audit.duplicates)},
                  {"conflicts", json_of(audit.conflicts)},
                  {"validation_leaks", json_of(audit.validation_leaks)},
                  {"test_leaks", json_of(audit.test_leaks)},
                  {"findings", findings_of(audit)}};
  return json_text<Json>(json);
}

}  // namespace brood
