// Image files as a network's input. Training and prediction both decode them here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/architecture.h"

namespace brood {

/// Names the way from a file to pixels that docs/data.md defines. Whatever changes a pixel changes the name.
inline constexpr std::string_view image_rule = "upright-white-bilinear-1";

/// Hears the share of the work that is done, from any thread.
using Progress = std::function<void(double done)>;

/// Each named file, whatever it holds, and the image files at any depth of each named folder, by name. Hidden
/// files and the litter of other programs are passed over. Throws BadInput for a missing path or a looping
/// link.
std::vector<std::filesystem::path> list_image_files(std::span<const std::filesystem::path> paths);

struct DecodedImages {
  std::vector<std::uint8_t> pixels;   ///< NHWC, an image for each file; zeros for one that failed
  std::vector<std::string> failures;  ///< for each file, why it failed (without its name), or empty
};

/// Decodes on all cores, by `image_rule`. Throws BadInput if the result would not fit in memory, or if this
/// build has no decoders.
DecodedImages decode_image_files(std::span<const std::filesystem::path> files, ImageShape shape,
                                 const Progress& progress = {});

}  // namespace brood
