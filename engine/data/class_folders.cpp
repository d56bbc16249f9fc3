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

/// The median size of a sample. Photographs are brought down to where a search is still quick.
ImageSize default_size(const FileTree& tree, const std::vector<fs::path>& files) {
  constexpr int longest_side = 64;
  constexpr int multiple = 4;
  std::vector<ImageShape> shapes(std::min<std::size_t>(files.size(), 31));
  run_on_all_cores(std::ssize(shapes), [&](std::int64_t index) {
    try {
      shapes[index] =
          read_picture(tree, files[index * files.size() / shapes.size()], {3, longest_side, longest_side})
              .shape;
    } catch (const Undecodable&) {
      // It is reported when all the files are decoded.
    }
  });
  std::erase(shapes, ImageShape{});
  if (shapes.empty()) return {longest_side, longest_side};
  const auto median = [&](int ImageShape::*side) {
    std::ranges::sort(shapes, {}, side);
    return shapes[shapes.size() / 2].*side;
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
    if (!size) size = default_size(top_.tree, training_.files);
    require_host_memory(total_files(), {3, size->height, size->width});
    parts_.training = decode(training_, {3, size->height, size->width});
    if (parts_.training.count() == 0) {
      const SkippedFile& last = parts_.skipped.back();
      refuse_data(top_.path,
                  fmt::format("no training image can be decoded; for example {}: {}", last.file, last.cause));
    }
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

  /// A class may be called train or test too, so the name alone does not make a folder a part.
  bool holds_classes(const std::string& name) const {
    const fs::path folder = top_.path / name;
    const Listing listing = top_.tree.list(folder);
    return listing.folders.size() > (images_in(top_.tree, folder, listing).empty() ? 0 : 1);
  }

  PartFiles& files_of(Part Parts::*part) {
    return part == &Parts::training ? training_ : part == &Parts::validation ? validation_ : test_;
  }

  void find_files() {
    skip(images_in(top_.tree, top_.path, top_), "it is in no class's folder");
    std::set<std::string> others;
    for (const std::string& name : top_.folders) {
      if (part_named(name) == nullptr || !holds_classes(name)) {
        others.insert(name);
        continue;
      }
      PartFiles& part = files_of(part_named(name));
      if (!part.folder.empty()) {
        refuse_data(top_.path, fmt::format("the folders {} and {} mean the same; merge them or remove one",
                                           name_of(part.folder), name));
      }
      const Listing listing = top_.tree.list(top_.path / name);
      skip(images_in(top_.tree, top_.path / name, listing), "it is in no class's folder");
      part = find_classes(top_.path / name, listing.folders);
    }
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

  Part decode(const PartFiles& part, ImageShape shape) {
    const auto count = static_cast<double>(part.files.size());
    DecodedImages decoded = decode_image_files(top_.tree, part.files, shape, [&](double done) {
      if (progress_) progress_((decoded_files_ + done * count) / static_cast<double>(total_files()));
    });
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
  Parts parts_{"class folders"};
};

}  // namespace

std::optional<Parts> read_class_folders(const DataFolder& folder, const LoadOptions& options,
                                        const Progress& progress) {
  if (!folder.named_file.empty()) return std::nullopt;
  return Reader(folder, progress).read(options.size);
}

}  // namespace brood
