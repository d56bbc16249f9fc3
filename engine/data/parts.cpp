#include "engine/data/parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/data/file_tree.h"

namespace brood {
namespace {

/// In lower case. A word ends at ASCII that is no letter, and where a capital follows a small letter.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  bool after_small = false;
  for (const char letter : name) {
    const bool small = letter >= 'a' && letter <= 'z';
    const bool capital = letter >= 'A' && letter <= 'Z';
    const bool in_word = small || capital || static_cast<std::uint8_t>(letter) >= 0x80;
    if (!in_word || (capital && after_small)) words.emplace_back();
    if (in_word) words.back() += lower_case({letter});
    after_small = small;
  }
  return words;
}

}  // namespace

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

Mention mention_in(std::string_view name) {
  Mention mention;
  for (std::string& word : words_of(name)) {
    for (const std::string_view filler : {"dataset", "set", "data", "images", "image", "imgs", "img"}) {
      if (word.ends_with(filler)) word.resize(word.size() - filler.size());
    }
    if (mention.part == nullptr && part_named(word) != nullptr) {
      mention.part = part_named(word);
    } else {
      mention.subject += word;
    }
  }
  return mention;
}

}  // namespace brood
