#include "engine/files.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <system_error>
#include <vector>

#include "engine/locked_file.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

/// Makes a rename within the folder survive a power cut.
void sync_folder(const fs::path& folder) {
  // Some file systems, such as SMB shares, cannot do this for a folder.
  const Descriptor opened(folder, O_RDONLY | O_DIRECTORY);
  if (::fsync(opened.number()) != 0 && errno != EINVAL)
    throw std::system_error(errno, std::generic_category());
}

/// Gives the successor the file's owner, group and mode, as far as this user and file system can. Throws if
/// the file is write-protected, which a rename would ignore.
void inherit_access(const fs::path& file, int successor) {
  struct stat old {};
  if (::stat(file.c_str(), &old) != 0) return;
  checked(::access(file.c_str(), W_OK));
  const bool same_group = ::fchown(successor, old.st_uid, old.st_gid) == 0 ||
                          ::fchown(successor, static_cast<uid_t>(-1), old.st_gid) == 0;
  ::fchmod(successor, old.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

}  // namespace

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  try {
    // A rename would replace a link or a device, not write to it.
    if (fs::exists(path) && !fs::is_regular_file(path))
      throw BadInput(fmt::format("cannot write {}: it is not a plain file", path.string()));
    const fs::path target = fs::weakly_canonical(fs::absolute(path));
    // A fixed name, so that the next write replaces what a killed process left behind.
    const LockedFile partial(target.string() + ".partial", LockedFile::IfHeld::wait);
    checked(::ftruncate(partial.descriptor().number(), 0));
    inherit_access(target, partial.descriptor().number());
    partial.descriptor().write(contents);
    checked(::fsync(partial.descriptor().number()));
    fs::rename(partial.path(), target);
    sync_folder(target.parent_path());
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), fmt::format("cannot write {}", path.string()));
  }
}

std::string read_file(const std::filesystem::path& path, std::optional<int> most_megabytes) {
  const auto within_limit = [&](std::size_t bytes) {
    if (most_megabytes && bytes > *most_megabytes * std::size_t{1'000'000})
      throw BadInput(fmt::format("{}: it is larger than the limit of {} MB", path.string(), *most_megabytes));
    return bytes;
  };
  try {
    // Opening standard input again fails for a socket, or for another user's pipe.
    std::optional<Descriptor> opened;
    const int file = path == "/dev/stdin" ? STDIN_FILENO : opened.emplace(path, O_RDONLY).number();
    std::string contents;
    if (std::filesystem::is_regular_file(path))
      contents.reserve(within_limit(std::filesystem::file_size(path)));
    std::vector<char> block(1 << 16);
    while (const auto got = checked(::read(file, block.data(), block.size()))) {
      within_limit(contents.size() + got);
      contents.append(block.data(), got);
    }
    return contents;
  } catch (const std::system_error& error) {
    throw BadInput(fmt::format("cannot read {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace brood
