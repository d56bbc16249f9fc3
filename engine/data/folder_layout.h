// Which of a data set's folders are parts and which are classes.
#pragma once

#include "engine/data/formats.h"

namespace brood {

/// One part's image files, class by class.
struct PartFiles {
  std::filesystem::path folder;  ///< empty if the data has no such part
  std::vector<std::string> classes;
  std::vector<std::filesystem::path> files;
  std::vector<std::int32_t> labels;  ///< into `classes`
};

struct FolderLayout {
  PartFiles training;
  PartFiles validation;
  PartFiles test;
  std::vector<SkippedFile> strays;  ///< images in no class

  std::int64_t files() const {
    return std::ssize(training.files) + std::ssize(validation.files) + std::ssize(test.files);
  }
};

/// Throws BadInput for parts that hold no classes, for a part that occurs twice, and as `images_under` does.
FolderLayout find_layout(const DataFolder& top);

}  // namespace brood
