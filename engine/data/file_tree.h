// Files and folders, on disk or in an archive, so that each format is read from both by the same code.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "engine/descriptor.h"

namespace brood {

/// Of folders, on disk and in archives.
inline constexpr int max_folder_depth = 64;

/// The names in one folder, but for hidden ones and the litter of other programs.
struct Listing {
  std::set<std::string> files;  ///< with broken links, which fail when they are read
  std::set<std::string> folders;
  std::set<std::string> looping_links;
};

/// Safe to use from several threads. Failures throw std::filesystem::filesystem_error.
class FileTree {
 public:
  virtual ~FileTree() = default;
  virtual Listing list(const std::filesystem::path& folder) const = 0;
  /// The same for all the paths that lead to one folder.
  virtual std::filesystem::path resolve(const std::filesystem::path& folder) const = 0;
  virtual std::int64_t size(const std::filesystem::path& file) const = 0;
  /// Fewer than `count` bytes only at the end of the file.
  virtual std::string read(const std::filesystem::path& file, std::int64_t offset,
                           std::int64_t count) const = 0;
};

const FileTree& disk();

/// Judges by the name: .zip, .npz, or .tar with any usual compression.
bool is_archive(const std::filesystem::path& path);

/// A tree in which `path` is the top folder. Throws BadInput for an archive that is damaged or too large.
std::unique_ptr<FileTree> open_archive(const std::filesystem::path& path);

/// Whether listings leave this name out.
bool is_litter(std::string_view name);

std::string lower_case(std::string text);

/// Fewer than `count` bytes only at the end of the file.
std::string read_at(const Descriptor& file, std::int64_t offset, std::int64_t count);

/// Throws BadInput.
[[noreturn]] void refuse_data(const std::filesystem::path& path, std::string_view cause);

}  // namespace brood
