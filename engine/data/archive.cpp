// An archive is unpacked into one nameless temporary file. So its entries' names never reach the file system,
// all cores can read at once, and nothing is left behind however the process ends.
#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/data/byte_stream.h"
#include "engine/data/file_tree.h"
#include "engine/data/image_tree.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_entries = 2'000'000;
constexpr std::size_t max_name_bytes = std::size_t{256} << 20;
constexpr std::size_t block_bytes = std::size_t{1} << 18;

/// Counts what an archive unpacks to. Deflate packs zeros 1,000 to 1, and the emptiest real images 300 to 1.
class Allowance {
 public:
  explicit Allowance(const fs::path& path)
      : path_(path),
        limit_(std::clamp(std::min(disk().size(path), most_bytes) * most_ratio, least_bytes, most_bytes)) {}

  void require(std::int64_t bytes) const {
    if (bytes <= limit_ - spent_) return;
    refuse_data(path_, fmt::format("it unpacks to more than the limit of {} MiB for an archive of its size; "
                                   "unpack it yourself",
                                   limit_ >> 20));
  }

  void spend(std::int64_t bytes) {
    require(bytes);
    spent_ += bytes;
  }

 private:
  static constexpr std::int64_t least_bytes = std::int64_t{1} << 30;
  static constexpr std::int64_t most_bytes = std::int64_t{64} << 30;
  static constexpr std::int64_t most_ratio = 500;

  fs::path path_;
  std::int64_t limit_;
  std::int64_t spent_ = 0;
};

/// libarchive converts names to the thread's encoding, and drops those that it cannot.
class Utf8Scope {
 public:
  Utf8Scope() = default;
  Utf8Scope(const Utf8Scope&) = delete;
  Utf8Scope& operator=(const Utf8Scope&) = delete;
  ~Utf8Scope() { uselocale(before_); }

 private:
  static locale_t utf8() {
    static const auto locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t before_ = uselocale(utf8());
};

/// The entries of a zip or tar file, in order.
class Entries {
 public:
  explicit Entries(const fs::path& path) : path_(path), allowance_(path), stream_(disk(), path) {
    archive* reader = reader_.get();
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip(reader);
    archive_read_support_filter_bzip2(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    // libarchive's own gzip filter does not verify the checksum.
    check(stream_.is_gzipped() ? archive_read_open(reader, this, nullptr, supply, nullptr)
                               : archive_read_open_filename(reader, path.c_str(), block_bytes));
  }

  /// Null at the end. An entry has a name, and claims a size within the limit.
  archive_entry* next() {
    allowance_.spend(unread_bytes_);  // to be skipped, they are decompressed all the same
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF) {
      check_end();
      return nullptr;
    }
    if (status != ARCHIVE_WARN) check(status);
    if (archive_entry_pathname(entry) == nullptr)
      refuse_data(path_, "an entry's name cannot be read; unpack it yourself");
    unread_bytes_ = std::max<std::int64_t>(archive_entry_size(entry), 0);
    allowance_.require(unread_bytes_);
    return entry;
  }

  /// More of the entry's contents; empty at their end.
  std::string_view read() {
    const la_ssize_t count = archive_read_data(reader_.get(), output_.data(), output_.size());
    check(count);
    allowance_.spend(count);
    unread_bytes_ -= std::min<std::int64_t>(count, unread_bytes_);
    return {output_.data(), static_cast<std::size_t>(count)};
  }

 private:
  /// libarchive takes a tar file that is cut between two entries for a whole one.
  void check_end() {
    archive* reader = reader_.get();
    const bool is_tar = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    if (is_tar && archive_filter_bytes(reader, 0) == archive_read_header_position(reader))
      refuse_data(path_, "it is cut short; download it again");
    if (!stream_.is_gzipped()) return;
    while (const std::int64_t count = stream_.read(input_)) allowance_.spend(count);
  }

  void check(std::int64_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0) return;
    const char* cause = archive_error_string(reader_.get());
    refuse_data(path_, fmt::format("it cannot be unpacked ({}); if it is damaged, download it again",
                                   cause != nullptr ? cause : "it is cut short"));
  }

  static la_ssize_t supply(archive* /*reader*/, void* entries, const void** block) {
    Entries& self = *static_cast<Entries*>(entries);
    *block = self.input_.data();
    try {
      return self.stream_.read(self.input_);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  Utf8Scope utf8_;
  fs::path path_;
  Allowance allowance_;
  std::int64_t unread_bytes_ = 0;  ///< of those that the current entry claims
  ByteStream stream_;
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(block_bytes);
  std::vector<char> output_ = std::vector<char>(block_bytes);
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(), archive_read_free};
};

int open_nameless_file() {
  std::string name = fs::temp_directory_path() / "brood-XXXXXX";
  const int number = mkostemp(name.data(), O_CLOEXEC);
  if (number < 0) throw fs::filesystem_error("cannot create", name, {errno, std::generic_category()});
  ::unlink(name.c_str());
  return number;
}

class Archive final : public FileTree {
 public:
  explicit Archive(fs::path path) : top_(std::move(path)) {
    listings_[top_];
    Entries entries(top_);
    std::size_t count = 0;
    while (archive_entry* entry = entries.next()) {
      // One entry can imply many folders.
      if (std::max(++count, listings_.size()) > max_entries) {
        refuse_data(top_, fmt::format("it has more than the limit of {} million entries; unpack it yourself",
                                      max_entries / 1'000'000));
      }
      if (name_bytes_ > max_name_bytes) {
        refuse_data(top_,
                    fmt::format("its entries' names take more than the limit of {} MiB; unpack it yourself",
                                max_name_bytes >> 20));
      }
      add(entry, entries);
    }
    for (const auto& [link, target] : links_) follow(link, target);
  }

  Listing list(const fs::path& folder) const override { return listings_.at(folder); }
  fs::path resolve(const fs::path& folder) const override { return folder; }
  std::int64_t size(const fs::path& file) const override { return extent(file).size; }

  std::string read(const fs::path& file, std::int64_t offset, std::int64_t count) const override {
    const auto [start, size] = extent(file);
    return read_at(spool_, start + offset, std::clamp<std::int64_t>(size - offset, 0, count));
  }

 private:
  struct Extent {
    std::int64_t start = 0;
    std::int64_t size = 0;
  };

  Extent extent(const fs::path& file) const {
    const auto found = extents_.find(file);
    if (found != extents_.end()) return found->second;
    throw fs::filesystem_error("broken link", file,
                               std::make_error_code(std::errc::no_such_file_or_directory));
  }

  /// The names on the way from the top to an entry.
  static std::vector<std::string> steps_to(const fs::path& name) {
    std::vector<std::string> steps;
    for (const fs::path& step : name.relative_path().lexically_normal()) {
      if (!step.empty() && step != "." && step != "..") steps.push_back(step);
    }
    return steps;
  }

  fs::path path_of(const fs::path& name) const {
    fs::path path = top_;
    for (const std::string& step : steps_to(name)) path /= step;
    return path;
  }

  /// A broken link that is named like an image is reported when it is read. Any other may be a whole class.
  void follow(const std::string& link, std::string target) {
    constexpr int most_hops = 40;
    for (int hop = 0; hop < most_hops && links_.contains(target); ++hop) target = links_.at(target);
    if (const auto found = extents_.find(target); found != extents_.end()) {
      extents_[link] = Extent(found->second);
    } else if (listings_.contains(target) || !is_named_like_an_image(link)) {
      refuse_data(link,
                  "this is a link to a folder, or to something that the archive lacks; unpack the archive, "
                  "or pack what its links point to (tar -h)");
    }
  }

  void add(archive_entry* entry, Entries& entries) {
    const fs::path name = archive_entry_pathname(entry);
    name_bytes_ += name.native().size();
    const std::vector<std::string> steps = steps_to(name);
    if (steps.empty() || std::ranges::any_of(steps, is_litter)) return;
    if (std::ssize(steps) > max_folder_depth)
      refuse_data(top_, fmt::format("its folders are nested more than {} deep", max_folder_depth));
    const bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
    std::string path = top_;
    for (const std::string& step : steps) {
      Listing& listing = listings_[path];
      (path += '/') += step;
      if (!is_folder && &step == &steps.back()) {
        listing.files.insert(step);
      } else if (listing.folders.insert(step).second) {
        listings_[path];
        name_bytes_ += path.size();
      }
    }
    if (is_folder) return;
    if (const char* twin = archive_entry_hardlink(entry)) {
      name_bytes_ += (links_[path] = path_of(twin)).size();
    } else if (const char* target = archive_entry_symlink(entry)) {
      name_bytes_ += (links_[path] = path_of(name.parent_path() / target)).size();
    } else {
      extents_[path] = spool(entries, archive_entry_size(entry));
    }
  }

  Extent spool(Entries& entries, std::int64_t claimed_bytes) {
    const std::int64_t start = spooled_bytes_;
    require_room(claimed_bytes);
    for (std::string_view block = entries.read(); !block.empty(); block = entries.read()) {
      require_room(std::ssize(block));
      spool_.write(block);
      spooled_bytes_ += std::ssize(block);
    }
    return {start, spooled_bytes_ - start};
  }

  void require_room(std::int64_t bytes) const {
    if (bytes > free_bytes_ - spooled_bytes_) {
      refuse_data(top_, fmt::format("it unpacks to more than the {} MiB that are free in {}; set TMPDIR to a "
                                    "larger folder, or unpack it yourself",
                                    free_bytes_ >> 20, fs::temp_directory_path().string()));
    }
  }

  fs::path top_;
  Descriptor spool_{open_nameless_file()};
  std::int64_t free_bytes_ = static_cast<std::int64_t>(fs::space(fs::temp_directory_path()).available);
  std::int64_t spooled_bytes_ = 0;
  std::size_t name_bytes_ = 0;
  std::unordered_map<std::string, Listing> listings_;
  std::unordered_map<std::string, Extent> extents_;
  std::map<std::string, std::string> links_;
};

}  // namespace

std::unique_ptr<FileTree> open_archive(const fs::path& path) { return std::make_unique<Archive>(path); }

}  // namespace brood
