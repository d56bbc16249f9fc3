// The readers behind `load_data_set`. To add a format, write one and name it in formats.cpp.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "engine/data/file_tree.h"
#include "engine/data/image_files.h"
#include "engine/data/load_options.h"
#include "engine/data/parts.h"

namespace brood {

inline constexpr std::int64_t max_classes = 100'000;

struct DataFolder : Listing {
  const FileTree& tree;
  std::filesystem::path path;
  std::string named_file;  ///< the one that the user named, if not the folder

  /// The path of something inside, from here.
  std::string name_of(const std::filesystem::path& inside) const;
};

/// Tries every format on a folder, an archive or a file. Throws BadInput.
Parts read_any_format(const std::filesystem::path& path, const LoadOptions& options,
                      const Progress& progress);

// Each returns nothing if the folder, or the named file, is not in its format, and throws BadInput if it is
// but is damaged.
std::optional<Parts> read_cifar10(const DataFolder& folder);
std::optional<Parts> read_cifar100(const DataFolder& folder);
std::optional<Parts> read_idx(const DataFolder& folder);
std::optional<Parts> read_arrays(const DataFolder& folder);
std::optional<Parts> read_class_folders(const DataFolder& folder, const LoadOptions& options,
                                        const Progress& progress);

/// One image from CHW to HWC.
void interleave(const char* planes, ImageShape shape, std::uint8_t* pixels);

/// Throws BadInput: a validation or test image, counted from 0, has a label that training lacks.
[[noreturn]] void refuse_unknown_label(const std::filesystem::path& path, int image, std::string_view label);

}  // namespace brood
