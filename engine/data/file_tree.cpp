#include "engine/data/file_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

class Disk final : public FileTree {
 public:
  Listing list(const fs::path& folder) const override {
    Listing listing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      std::string name = entry.path().filename().string();
      if (is_litter(name)) continue;
      std::error_code error;
      if (entry.is_directory(error)) {
        listing.folders.insert(std::move(name));
      } else if (error == std::errc::too_many_symbolic_link_levels) {
        listing.looping_links.insert(std::move(name));
      } else if (error || entry.is_regular_file(error)) {
        listing.files.insert(std::move(name));
      }
    }
    return listing;
  }

  fs::path resolve(const fs::path& folder) const override { return fs::canonical(folder); }

  std::int64_t size(const fs::path& file) const override {
    return static_cast<std::int64_t>(fs::file_size(file));
  }

  std::string read(const fs::path& file, std::int64_t offset, std::int64_t count) const override {
    try {
      return read_at(Descriptor(file, O_RDONLY), offset, count);
    } catch (const std::system_error& error) {
      throw fs::filesystem_error("cannot read", file, error.code());
    }
  }
};

}  // namespace

const FileTree& disk() {
  static const Disk tree;
  return tree;
}

bool is_archive(const fs::path& path) {
  constexpr std::array endings{".zip", ".npz", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"};
  const std::string name = lower_case(path.filename().string());
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

bool is_litter(std::string_view name) {
  constexpr auto litter = std::to_array<std::string_view>(
      {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"});
  return name.starts_with('.') || std::ranges::find(litter, name) != litter.end();
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

std::string read_at(const Descriptor& file, std::int64_t offset, std::int64_t count) {
  std::string bytes(count, '\0');
  std::int64_t done = 0;
  while (done < count) {
    const auto got = checked(::pread(file.number(), &bytes[done], count - done, offset + done));
    if (got == 0) break;
    done += got;
  }
  bytes.resize(done);
  return bytes;
}

void refuse_data(const fs::path& path, std::string_view cause) {
  throw BadInput(fmt::format("{}: {}", path.string(), cause));
}

}  // namespace brood
