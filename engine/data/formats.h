// The readers behind `load_data_set`. To add a format, write one and name it in data_set.cpp.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "engine/data/data_set.h"
#include "engine/data/file_tree.h"
#include "engine/data/parts.h"

namespace brood {

inline constexpr std::int64_t max_images = 100'000'000;

struct DataFolder : Listing {
  const FileTree& tree;
  std::filesystem::path path;
  std::string named_file;  ///< the one that the user named, if not the folder
};

// Each returns nothing if the folder, or the named file, is not in its format, and throws BadInput if it is
// but is damaged.
std::optional<Parts> read_cifar10(const DataFolder& folder);
std::optional<Parts> read_cifar100(const DataFolder& folder);
std::optional<Parts> read_idx(const DataFolder& folder);
std::optional<Parts> read_arrays(const DataFolder& folder);
std::optional<Parts> read_class_folders(const DataFolder& folder, const LoadOptions& options,
                                        const Progress& progress);

/// Throws BadInput: a validation or test image, counted from 0, has a label that training lacks.
[[noreturn]] void refuse_unknown_label(const std::filesystem::path& path, int image, std::string_view label);

}  // namespace brood
