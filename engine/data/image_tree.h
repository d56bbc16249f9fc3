// What image_files.h does on disk, for any tree.
#pragma once

#include "engine/data/file_tree.h"
#include "engine/data/image_files.h"
#include "engine/data/picture.h"

namespace brood {

/// Includes formats that cannot be decoded, so that their files are reported and not passed over.
bool is_named_like_an_image(const std::filesystem::path& file);

/// The files of `listing` that are named like an image or start like one. Throws BadInput for a looping link.
std::vector<std::filesystem::path> images_in(const FileTree& tree, const std::filesystem::path& folder,
                                             const Listing& listing);

/// The same at any depth up to `max_folder_depth`, by name.
std::vector<std::filesystem::path> images_under(const FileTree& tree, const std::filesystem::path& folder);

/// Upright, and not yet fitted; a JPEG may already be reduced towards `shape`. Throws Undecodable or
/// OutOfMemory.
Picture read_picture(const FileTree& tree, const std::filesystem::path& file, ImageShape shape);

/// Sees each picture before it is fitted, from any thread. What it throws ends the decoding.
using Inspector = std::function<void(const Picture&)>;

/// The pixels can grow by `spare_images` without being copied.
DecodedImages decode_image_files(const FileTree& tree, std::span<const std::filesystem::path> files,
                                 ImageShape shape, const Progress& progress, const Inspector& inspect = {},
                                 std::int64_t spare_images = 0);

}  // namespace brood
