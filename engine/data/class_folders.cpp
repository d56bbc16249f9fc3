// A folder of image files for each class, with or without train/, val/ and test/ above them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/data/codecs/codecs.h"
#include "engine/data/formats.h"
#include "engine/data/host.h"
#include "engine/data/image_tree.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

/// One part's files, class by class. Their labels index `classes`.
struct PartFiles {
  fs::path folder;
  std::vector<std::string> classes;
  std::vector<fs::path> files;
  std::vector<std::int32_t> labels;
};

constexpr int longest_side = 64;

/// Evenly spaced files that can be decoded, without their pixels.
std::vector<Picture> sample_of(const FileTree& tree, const std::vector<fs::path>& files) {
  std::vector<Picture> sample(std::min<std::size_t>(files.size(), 31));
  run_on_all_cores(std::ssize(sample), [&](std::int64_t index) {
    try {
      const Picture picture =
          read_picture(tree, files[index * files.size() / sample.size()], {3, longest_side, longest_side});
      sample[index] = {picture.shape, {}, picture.from_16_bits};
    } catch (const Undecodable&) {
      // It is reported when all the files are decoded.
    }
  });
  std::erase_if(sample, [](const Picture& picture) { return picture.shape == ImageShape{}; });
  return sample;
}

/// The median size of a sample. Photographs are brought down to where a search is still quick.
ImageSize default_size(std::vector<Picture> sample) {
  constexpr int multiple = 4;
  if (sample.empty()) return {longest_side, longest_side};
  const auto median = [&](int ImageShape::*side) {
    std::ranges::sort(sample, {}, [&](const Picture& picture) { return picture.shape.*side; });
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

/// Keeps one channel of RGB images whose three are equal throughout.
void drop_absent_colour(ImageSet& images) {
  std::vector<std::uint8_t>& pixels = images.pixels;
  for (std::size_t red = 0; red < pixels.size(); red += 3) {
    if (pixels[red] != pixels[red + 1] || pixels[red] != pixels[red + 2]) return;
  }
  for (std::size_t pixel = 0; pixel < pixels.size() / 3; ++pixel) pixels[pixel] = pixels[3 * pixel];
  pixels.resize(pixels.size() / 3);
  pixels.shrink_to_fit();
  images.shape.channels = 1;
}

class Reader {
 public:
  Reader(const DataFolder& top, const Progress& progress) : top_(top), progress_(progress) {}

  std::optional<Parts> read(std::optional<ImageSize> size) {
    find_files();
    if (training_.files.empty()) return std::nullopt;
    if (!size) size = default_size(sample_of(top_.tree, training_.files));
    require_host_memory(total_files(), {3, size->height, size->width});
    parts_.training = decode(training_, {3, size->height, size->width}, std::ssize(validation_.files));
    if (parts_.training.count() == 0) {
      const SkippedFile& last = parts_.skipped.back();
      refuse_data(top_.path,
                  fmt::format("no training image can be decoded; for example {}: {}", last.file, last.cause));
    }
    check_levels();
    drop_absent_colour(parts_.training);
    name_classes();
    relabel(parts_.training, training_);
    for (const auto& [part, files] : {std::pair(&parts_.validation, &validation_), {&parts_.test, &test_}}) {
      *part = decode(*files, parts_.training.shape);
      relabel(*part, *files);
    }
    return std::move(parts_);
  }

 private:
  std::string name_of(const fs::path& path) const {
    const std::string& whole = path.native();
    return whole.substr(whole.find_first_not_of('/', top_.path.native().size()));
  }

  std::int64_t total_files() const {
    return std::ssize(training_.files) + std::ssize(validation_.files) + std::ssize(test_.files);
  }

  void skip(const std::vector<fs::path>& files, const char* cause) {
    for (const fs::path& file : files) parts_.skipped.push_back({name_of(file), cause});
  }

  bool holds_classes(const fs::path& folder) const {
    const Listing listing = top_.tree.list(folder);
    return listing.folders.size() > (images_in(top_.tree, folder, listing).empty() ? 0 : 1);
  }

  bool is_training_class(const std::string& name) const {
    return training_.folder.empty() ? top_.folders.contains(name)
                                    : std::ranges::binary_search(training_.classes, name);
  }

  /// Where a part's classes would be: in its folder, or in a single folder that wraps them.
  fs::path unwrapped(const std::string& name, bool is_training) const {
    fs::path folder = top_.path / name;
    const Listing listing = top_.tree.list(folder);
    if (listing.folders.size() != 1) return folder;
    const std::string& inner = *listing.folders.begin();
    if (!is_training && is_training_class(inner)) return folder;
    return holds_classes(folder) && (inner == name || holds_classes(folder / inner)) ? folder / inner
                                                                                     : folder;
  }

  /// A class may be called test or train_station, and have folders of its own, so a name is never enough.
  bool is_part(const std::string& name, const fs::path& folder) const {
    if (!holds_classes(folder)) return false;
    if (part_named(name) != nullptr) return true;
    const Listing listing = top_.tree.list(folder);
    if (!images_in(top_.tree, folder, listing).empty()) return false;
    const std::set<std::string>& classes = listing.folders;
    if (part_mentioned(name) != &Parts::training)
      return std::ranges::any_of(classes, [&](const std::string& one) { return is_training_class(one); });
    return classes.size() > 1 && std::ranges::any_of(top_.folders, [&](const std::string& other) {
             return other != name && part_mentioned(other) != nullptr;
           });
  }

  /// Takes the part's folder, if there is one, out of `unclaimed`. An exact name goes before a mention.
  PartFiles claim(Part Parts::*part, std::set<std::string>& unclaimed) {
    for (const auto meaning : {part_named, part_mentioned}) {
      std::string found;
      fs::path folder;
      for (const std::string& name : unclaimed) {
        if (meaning(name) != part) continue;
        const fs::path candidate = unwrapped(name, part == &Parts::training);
        if (!is_part(name, candidate)) continue;
        if (!found.empty()) {
          refuse_data(top_.path, fmt::format("the folders {} and {} mean the same; merge them or remove one",
                                             found, name));
        }
        found = name;
        folder = candidate;
      }
      if (found.empty()) continue;
      unclaimed.erase(found);
      const Listing listing = top_.tree.list(folder);
      skip(images_in(top_.tree, folder, listing), "it is in no class's folder");
      return find_classes(folder, listing.folders);
    }
    return {};
  }

  void find_files() {
    skip(images_in(top_.tree, top_.path, top_), "it is in no class's folder");
    std::set<std::string> others = top_.folders;
    training_ = claim(&Parts::training, others);
    validation_ = claim(&Parts::validation, others);
    test_ = claim(&Parts::test, others);
    if (!training_.folder.empty()) {
      for (const std::string& name : others) {
        skip(images_under(top_.tree, top_.path / name), part_named(name) != nullptr
                                                            ? "it is in no class's folder"
                                                            : "it is outside train, val and test");
      }
      return;
    }
    training_ = find_classes(top_.path, others);
    const auto is_a_part = [&](int label) { return part_named(training_.classes[label]) != nullptr; };
    if (total_files() > 0 && std::ranges::all_of(training_.labels, is_a_part))
      refuse_data(top_.path, "it has no training images in class folders; arrange them as train/CLASS/IMAGE");
  }

  PartFiles find_classes(const fs::path& folder, const std::set<std::string>& classes) const {
    PartFiles part{folder, {classes.begin(), classes.end()}};
    for (int label = 0; label < std::ssize(classes); ++label) {
      std::ranges::move(images_under(top_.tree, folder / part.classes[label]),
                        std::back_inserter(part.files));
      part.labels.resize(part.files.size(), label);
    }
    return part;
  }

  Part decode(const PartFiles& part, ImageShape shape, std::int64_t spare_images = 0) {
    const auto count = static_cast<double>(part.files.size());
    const auto report = [&](double done) {
      if (progress_) progress_((decoded_files_ + done * count) / static_cast<double>(total_files()));
    };
    DecodedImages decoded = decode_image_files(top_.tree, part.files, shape, report, spare_images);
    decoded_files_ += count;
    Part images{{shape, std::move(decoded.pixels), part.labels}};
    std::vector<int> failed;
    for (int image = 0; image < images.count(); ++image) {
      images.names.push_back(name_of(part.files[image]));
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
    if (std::ranges::none_of(sample_of(top_.tree, training_.files), &Picture::from_16_bits)) return;
    refuse_data(
        top_.path,
        fmt::format("its 16-bit images use so little of their range that, reduced to 8 bits, they span "
                    "only {} of 256 levels; scale them all alike to fill 8 or 16 bits",
                    lightest - darkest + 1));
  }

  void name_classes() {
    std::vector<bool> used(training_.classes.size());
    for (const std::int32_t label : parts_.training.labels) used[label] = true;
    for (std::size_t label = 0; label < used.size(); ++label)
      (used[label] ? parts_.class_names : parts_.empty_classes).push_back(training_.classes[label]);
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
  PartFiles training_;
  PartFiles validation_;
  PartFiles test_;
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
