// Decodes the files of class folders, and chooses their size and channels.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "engine/data/codecs/codecs.h"
#include "engine/data/folder_layout.h"
#include "engine/data/host.h"
#include "engine/data/image_tree.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

constexpr int longest_side = 64;

/// What is known of a picture once its pixels are gone.
struct Glimpse {
  ImageShape shape;
  bool grey = true;
};

/// Of evenly spaced files that can be decoded.
std::vector<Glimpse> sample_of(const FileTree& tree, const std::vector<fs::path>& files) {
  std::vector<Glimpse> sample(std::min<std::size_t>(files.size(), 31));
  run_on_all_cores(std::ssize(sample), [&](std::int64_t index) {
    try {
      const Picture picture =
          read_picture(tree, files[index * files.size() / sample.size()], {3, longest_side, longest_side});
      sample[index] = {picture.shape, is_grey(picture)};
    } catch (const Undecodable&) {
      // It is reported when all the files are decoded.
    }
  });
  std::erase_if(sample, [](const Glimpse& glimpse) { return glimpse.shape == ImageShape{}; });
  return sample;
}

/// The median size of a sample. Photographs are brought down to where a search is still quick.
ImageSize default_size(std::vector<Glimpse> sample) {
  constexpr int multiple = 4;
  if (sample.empty()) return {longest_side, longest_side};
  const auto median = [&](int ImageShape::*side) {
    std::ranges::sort(sample, {}, [&](const Glimpse& glimpse) { return glimpse.shape.*side; });
    return sample[sample.size() / 2].shape.*side;
  };
  const ImageSize size{median(&ImageShape::height), median(&ImageShape::width)};
  const double scale = static_cast<double>(longest_side) / std::max(size.height, size.width);
  if (scale >= 1) return size;
  const auto scaled = [&](int side) {
    return multiple * std::max(static_cast<int>(std::lround(side * scale / multiple)), 1);
  };
  return {scaled(size.height), scaled(size.width)};
}

/// Ends an attempt to read the training images as grey.
struct HasColour : std::exception {};

class Reader {
 public:
  Reader(const DataFolder& top, const Progress& progress)
      : top_(top), progress_(progress), layout_(find_layout(top)) {}

  std::optional<Parts> read(std::optional<ImageSize> size) && {
    if (layout_.training.files.empty()) return std::nullopt;
    parts_.skipped = std::move(layout_.strays);
    read_training(size);
    if (parts_.training.count() == 0) {
      const SkippedFile& last = parts_.skipped.back();
      refuse_data(top_.path,
                  fmt::format("no training image can be decoded; for example {}: {}", last.file, last.cause));
    }
    if (from_16_bits_) check_levels();
    name_classes();
    relabel(parts_.training, layout_.training);
    for (const auto& [part, files] :
         {std::pair(&parts_.validation, &layout_.validation), {&parts_.test, &layout_.test}}) {
      *part = decode(*files, parts_.training.shape);
      relabel(*part, *files);
    }
    parts_.lost_bands = lost_bands_;
    return std::move(parts_);
  }

 private:
  /// Grey images take a third of the memory, so they are read as such until one shows a colour.
  void read_training(std::optional<ImageSize> given_size) {
    const std::vector<Glimpse> sample = sample_of(top_.tree, layout_.training.files);
    const ImageSize size = given_size.value_or(default_size(sample));
    const auto read_with = [&](int channels) {
      const ImageShape shape{channels, size.height, size.width};
      require_host_memory(layout_.files(), shape);
      const auto inspect = [&](const Picture& picture) {
        if (channels == 1 && !is_grey(picture)) throw HasColour();
        if (picture.from_16_bits) from_16_bits_ = true;
        if (picture.lost_bands) lost_bands_ = true;
      };
      parts_.training = decode(layout_.training, shape, inspect, std::ssize(layout_.validation.files));
    };
    try {
      read_with(std::ranges::all_of(sample, &Glimpse::grey) ? 1 : 3);
    } catch (const HasColour&) {
      read_with(3);
    }
  }

  Part decode(const PartFiles& part, ImageShape shape, const Inspector& inspect = {},
              std::int64_t spare_images = 0) {
    const auto count = static_cast<double>(part.files.size());
    const auto report = [&](double done) {
      if (progress_) progress_((decoded_files_ + done * count) / static_cast<double>(layout_.files()));
    };
    DecodedImages decoded = decode_image_files(top_.tree, part.files, shape, report, inspect, spare_images);
    decoded_files_ += count;
    Part images{{shape, std::move(decoded.pixels), part.labels}};
    std::vector<int> failed;
    for (int image = 0; image < images.count(); ++image) {
      images.names.push_back(top_.name_of(part.files[image]));
      if (decoded.failures[image].empty()) continue;
      failed.push_back(image);
      parts_.skipped.push_back({images.names.back(), std::move(decoded.failures[image])});
    }
    images.erase(failed);
    return images;
  }

  /// Sensors often fill only the low 8 to 12 bits of 16, and decoding keeps the high 8.
  void check_levels() const {
    constexpr int few_levels = 16;
    std::uint8_t darkest = 255;
    std::uint8_t lightest = 0;
    for (const std::uint8_t value : parts_.training.pixels) {
      darkest = std::min(darkest, value);
      lightest = std::max(lightest, value);
      if (lightest - darkest >= few_levels) return;
    }
    refuse_data(
        top_.path,
        fmt::format("its 16-bit images use so little of their range that, reduced to 8 bits, they span "
                    "only {} of 256 levels; scale them all alike to fill 8 or 16 bits",
                    lightest - darkest + 1));
  }

  void name_classes() {
    std::vector<bool> used(layout_.training.classes.size());
    for (const std::int32_t label : parts_.training.labels) used[label] = true;
    for (std::size_t label = 0; label < used.size(); ++label)
      (used[label] ? parts_.class_names : parts_.empty_classes).push_back(layout_.training.classes[label]);
  }

  /// From the part's own folders to the classes that have training images.
  void relabel(Part& images, const PartFiles& part) const {
    for (std::int32_t& label : images.labels) {
      const std::string& name = part.classes[label];
      const auto found = std::ranges::lower_bound(parts_.class_names, name);
      if (found == parts_.class_names.end() || *found != name) {
        refuse_data(part.folder / name,
                    "this class has no training images; add some, or rename or remove this folder");
      }
      label = static_cast<std::int32_t>(found - parts_.class_names.begin());
    }
  }

  const DataFolder& top_;
  const Progress& progress_;
  FolderLayout layout_;
  std::atomic<bool> from_16_bits_ = false;  ///< any training image is
  std::atomic<bool> lost_bands_ = false;
  double decoded_files_ = 0;
  Parts parts_{class_folders_format};
};

}  // namespace

std::optional<Parts> read_class_folders(const DataFolder& folder, const LoadOptions& options,
                                        const Progress& progress) {
  if (!folder.named_file.empty()) return std::nullopt;
  return Reader(folder, progress).read(options.size);
}

}  // namespace brood
