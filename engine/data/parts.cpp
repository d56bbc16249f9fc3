#include "engine/data/parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/data/file_tree.h"

namespace brood {

std::string Part::name(int image, std::string_view part) const {
  return names.empty() ? fmt::format("{} image {}", part, image + 1) : names[image];
}

void Part::erase(std::span<const int> images) {
  if (images.empty()) return;
  const std::int64_t values = shape.values();
  int kept = images.front();
  for (int image = kept; image < count(); ++image) {
    if (!images.empty() && images.front() == image) {
      images = images.subspan(1);
      continue;
    }
    std::copy_n(&pixels[image * values], values, &pixels[kept * values]);
    labels[kept] = labels[image];
    if (!names.empty()) names[kept] = std::move(names[image]);
    ++kept;
  }
  pixels.resize(kept * values);
  labels.resize(kept);
  if (!names.empty()) names.resize(kept);
}

Part Parts::*part_named(std::string_view name) {
  const std::string word = lower_case(std::string(name));
  if (word == "train" || word == "training") return &Parts::training;
  if (word == "val" || word == "valid" || word == "validation") return &Parts::validation;
  if (word == "test" || word == "testing") return &Parts::test;
  return nullptr;
}

Part Parts::*part_mentioned(std::string_view name) {
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t end = std::min(name.find_first_of("_- ", start), name.size());
    if (Part Parts::*part = part_named(name.substr(start, end - start))) return part;
    start = end + 1;
  }
  return nullptr;
}

}  // namespace brood
