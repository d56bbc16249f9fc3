// One image, and the arithmetic of `image_rule`. It is done in integers and agrees with Pillow's in every
// bit, so that a deployed model can be given exactly what it was trained on.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/architecture.h"

namespace brood {

struct Picture {
  ImageShape shape;                  ///< 1 to 4 channels: grey, grey and alpha, RGB, RGBA
  std::vector<std::uint8_t> pixels;  ///< HWC
  // Set by decoding only.
  bool from_16_bits = false;
  bool lost_bands = false;  ///< the file has some that are neither colour nor transparency
};

/// Whether red, green and blue are equal throughout.
bool is_grey(const Picture& picture);

/// From four channels of CMYK.
Picture inks_to_rgb(const Picture& inks);

/// `orientation` is the EXIF tag. Any value but 2 to 8 leaves the picture as it is.
Picture upright(Picture picture, int orientation);

/// Converts the colours, over white unless `shape` has an alpha channel, and stretches the picture to
/// `shape`.
Picture fitted(Picture picture, ImageShape shape);

}  // namespace brood
