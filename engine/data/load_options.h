#pragma once

#include <optional>

namespace brood {

inline constexpr int max_image_side = 4096;

struct ImageSize {
  int height = 0;
  int width = 0;
};

struct LoadOptions {
  std::optional<ImageSize> size;  ///< empty: arrays keep theirs, and that of image files is chosen from them
  double test_share = 0;          ///< held out of the training images, if the data has no test set
};

}  // namespace brood
