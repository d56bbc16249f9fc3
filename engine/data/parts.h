// A data set as its files divide it, before the audit.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/data/audit.h"
#include "engine/data/image_set.h"

namespace brood {

struct Part : ImageSet {
  std::vector<std::string> names;  ///< of the images' files; empty in formats that have none

  /// The file's name, or else `part` and the image's number from 1.
  std::string name(int image, std::string_view part) const;

  /// Drops the listed images, which must be in ascending order.
  void erase(std::span<const int> images);
};

inline constexpr const char* class_folders_format = "class folders";

struct Parts {
  std::string format;
  std::vector<std::string> class_names;
  Part training;
  Part validation;
  Part test;
  std::vector<SkippedFile> skipped;
  std::vector<std::string> empty_classes;
  bool lost_bands = false;
};

/// The part that a folder or an array of this name holds, in any letter case; null for any other name.
Part Parts::*part_named(std::string_view name);

/// What a name such as training_set, seg-test, "Val images", TestData or train2017 says.
struct Mention {
  Part Parts::*part = nullptr;  ///< of the first word that names one
  std::string subject;          ///< the other words, but for those like "set" and "images"
};

Mention mention_in(std::string_view name);

}  // namespace brood
