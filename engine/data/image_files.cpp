#include "engine/data/image_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "engine/data/codecs/codecs.h"
#include "engine/data/host.h"
#include "engine/data/image_tree.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

bool starts_like_an_image(const FileTree& tree, const fs::path& file) {
  try {
    return codec_of(tree.read(file, 0, signature_bytes)).has_value();
  } catch (const fs::filesystem_error&) {
    return true;  // so that it is reported
  }
}

class Walk {
 public:
  explicit Walk(const FileTree& tree) : tree_(tree) {}

  void visit(const fs::path& folder) {
    const fs::path real = tree_.resolve(folder);
    const auto is_within = [&](const fs::path& open) {
      return std::ranges::mismatch(real, open).in1 == real.end();
    };
    if (std::ranges::any_of(open_, is_within))
      refuse_data(folder, fmt::format("this link loops back to {}; remove it", real.string()));
    if (std::ssize(open_) > max_folder_depth)
      refuse_data(open_.front(), fmt::format("its folders are nested more than {} deep", max_folder_depth));
    if (!seen_.insert(real).second) return;
    const Listing listing = tree_.list(folder);
    std::ranges::move(images_in(tree_, folder, listing), std::back_inserter(images));
    open_.push_back(real);
    for (const std::string& name : listing.folders) visit(folder / name);
    open_.pop_back();
  }

  std::vector<fs::path> images;

 private:
  const FileTree& tree_;
  std::vector<fs::path> open_;
  std::set<std::string> seen_;  ///< links may give a folder any number of paths
};

}  // namespace

bool is_named_like_an_image(const fs::path& file) {
  constexpr auto extensions = std::to_array<std::string_view>(
      {".png",  ".jpg",  ".jpeg", ".jpe", ".jfif", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".heic",
       ".heif", ".avif", ".jxl",  ".jp2", ".ppm",  ".pgm",  ".pbm", ".pnm", ".tga", ".svg",  ".dcm"});
  return std::ranges::find(extensions, lower_case(file.extension())) != extensions.end();
}

std::vector<fs::path> images_in(const FileTree& tree, const fs::path& folder, const Listing& listing) {
  if (!listing.looping_links.empty())
    refuse_data(folder / *listing.looping_links.begin(), "this link loops; remove it");
  std::vector<fs::path> images;
  for (const std::string& name : listing.files) {
    fs::path file = folder / name;
    if (is_named_like_an_image(file) || starts_like_an_image(tree, file)) images.push_back(std::move(file));
  }
  return images;
}

std::vector<fs::path> images_under(const FileTree& tree, const fs::path& folder) {
  Walk walk(tree);
  walk.visit(folder);
  return std::move(walk.images);
}

std::vector<fs::path> list_image_files(std::span<const fs::path> paths) {
  std::vector<fs::path> files;
  try {
    for (const fs::path& path : paths) {
      if (!fs::exists(path)) refuse_data(path, "no such file or folder");
      std::ranges::move(fs::is_directory(path) ? images_under(disk(), path) : std::vector{path},
                        std::back_inserter(files));
    }
  } catch (const fs::filesystem_error& error) {
    refuse_data(error.path1(), error.code().message());
  }
  return files;
}

Picture read_picture(const FileTree& tree, const fs::path& file, ImageShape shape) {
  constexpr std::int64_t max_bytes = std::int64_t{1} << 30;
  try {
    const std::int64_t size = tree.size(file);
    if (size > max_bytes) throw Undecodable("it is larger than the limit of 1 GiB");
    return decode_picture(tree.read(file, 0, size), 2 * std::max(shape.height, shape.width));
  } catch (const fs::filesystem_error& error) {
    throw Undecodable("it cannot be read: " + error.code().message());
  } catch (const std::bad_alloc&) {
    // Skipping it would let the free memory decide what is trained on.
    throw OutOfMemory(fmt::format("{}: there is not enough memory to decode it", file.string()));
  }
}

DecodedImages decode_image_files(const FileTree& tree, std::span<const fs::path> files, ImageShape shape,
                                 const Progress& progress, const Inspector& inspect,
                                 std::int64_t spare_images) {
  const std::int64_t count = std::ssize(files);
  DecodedImages decoded{reserve_pixels(count + spare_images, shape), std::vector<std::string>(count)};
  decoded.pixels.resize(count * shape.values());
  const std::int64_t files_per_report = count / 1000 + 1;
  std::atomic<std::int64_t> finished = 0;
  run_on_all_cores(count, [&](std::int64_t index) {
    try {
      Picture picture = read_picture(tree, files[index], shape);
      if (inspect) inspect(picture);
      std::ranges::copy(fitted(std::move(picture), shape).pixels, &decoded.pixels[index * shape.values()]);
    } catch (const Undecodable& failure) {
      decoded.failures[index] = failure.what();
    }
    const std::int64_t done = ++finished;
    if (progress && (count - done) % files_per_report == 0)
      progress(static_cast<double>(done) / static_cast<double>(count));
  });
  return decoded;
}

DecodedImages decode_image_files(std::span<const fs::path> files, ImageShape shape,
                                 const Progress& progress) {
  return decode_image_files(disk(), files, shape, progress);
}

}  // namespace brood
