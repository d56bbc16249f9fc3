#include "engine/data/data_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>

#include "engine/data/formats.h"
#include "engine/data/host.h"
#include "engine/data/picture.h"
#include "engine/data/split.h"
#include "engine/hash.h"
#include "engine/utf8.h"
#include "kernels/random.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

constexpr std::array readers{read_cifar10, read_cifar100, read_idx, read_arrays};

[[noreturn]] void refuse_pickles(const fs::path& path) {
  refuse_data(path,
              "this is CIFAR's Python version, which holds pickles; download the binary version "
              "(cifar-10-binary.tar.gz or cifar-100-binary.tar.gz)");
}

void refuse_enclosed_arrays(const DataFolder& folder) {
  for (const std::string& file : folder.files) {
    if (!lower_case(file).ends_with(".npz")) continue;
    refuse_data(folder.path, fmt::format("it holds {}; {}name the .npz file", file,
                                         &folder.tree == &disk() ? "" : "unpack it and "));
  }
}

std::optional<Parts> read_folder(const DataFolder& folder, const LoadOptions& options,
                                 const Progress& progress, int depth = 0) {
  for (const auto reader : readers) {
    if (std::optional<Parts> parts = reader(folder)) return parts;
  }
  if (folder.files.contains("data_batch_1") ||
      (folder.files.contains("train") && folder.files.contains("meta")))
    refuse_pickles(folder.path);
  // Archives wrap their contents in one folder. If that holds no data set, it may still be a lone class.
  constexpr int most_wrappers = 8;
  if (folder.folders.size() == 1 && folder.named_file.empty() && depth < most_wrappers) {
    const fs::path inner = folder.path / *folder.folders.begin();
    if (auto parts = read_folder({folder.tree.list(inner), folder.tree, inner}, options, progress, depth + 1))
      return parts;
  }
  std::optional<Parts> parts = read_class_folders(folder, options, progress);
  if (!parts && folder.named_file.empty()) refuse_enclosed_arrays(folder);
  return parts;
}

Parts read_any_format(const fs::path& path, const LoadOptions& options, const Progress& progress) {
  if (!fs::exists(path)) refuse_data(path, "no such file or folder");
  std::optional<Parts> parts;
  if (fs::is_directory(path)) {
    parts = read_folder({disk().list(path), disk(), path}, options, progress);
  } else if (path.native().ends_with("-python.tar.gz")) {
    refuse_pickles(path);
  } else if (is_archive(path)) {
    const std::unique_ptr<FileTree> archive = open_archive(path);
    parts = read_folder({archive->list(path), *archive, path}, options, progress);
  } else {
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    parts = read_folder({disk().list(folder), disk(), folder, path.filename()}, options, progress);
  }
  if (parts) return *std::move(parts);
  refuse_data(path,
              "no data set recognised; name a folder that holds a folder of images for each class, CIFAR's "
              "binary files or IDX files, or name an archive of these or a .npz file");
}

std::string to_string(ImageShape shape) {
  return fmt::format("{}x{}x{}", shape.channels, shape.height, shape.width);
}

void resize(ImageSet& images, ImageSize size) {
  const ImageShape shape{images.shape.channels, size.height, size.width};
  if (shape == images.shape || images.count() == 0) return;
  require_host_memory(images.count(), shape);
  std::vector<std::uint8_t> pixels(images.count() * shape.values());
  run_on_all_cores(images.count(), [&](std::int64_t image) {
    const auto first = images.pixels.begin() + image * images.shape.values();
    const Picture picture = fitted({images.shape, {first, first + images.shape.values()}}, shape);
    std::ranges::copy(picture.pixels, &pixels[image * shape.values()]);
  });
  images.shape = shape;
  images.pixels = std::move(pixels);
}

/// Models and reports store the names as text, and tell the classes apart by them.
void check_class_names(const std::vector<std::string>& names, const fs::path& path) {
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (utf8_length(name) != name.size()) {
      refuse_data(path, fmt::format("the class name {:?} is not UTF-8; rename the classes, or unpack the "
                                    "archive with a tool that converts its names",
                                    name));
    }
    if (!seen.insert(name).second)
      refuse_data(path, fmt::format("two classes are called '{}'; give each its own name", name));
  }
}

void check_usable(const Parts& parts, const fs::path& path) {
  check_class_names(parts.class_names, path);
  const auto [lowest, highest] = std::ranges::minmax(parts.training.labels);
  if (lowest == highest) {
    refuse_data(path, fmt::format("all training images have the label '{}'; at least two classes are needed",
                                  parts.class_names[lowest]));
  }
  for (const Part* part : {&parts.validation, &parts.test}) {
    if (part->count() == 0 || part->shape == parts.training.shape) continue;
    refuse_data(
        path, fmt::format("the training images are {} but the {} images are {}; are they from the same set?",
                          to_string(parts.training.shape), part == &parts.test ? "test" : "validation",
                          to_string(part->shape)));
  }
}

/// Moves whole groups of copies from the training part to the test part, and renumbers `originals`.
void hold_out_test(Parts& parts, double share, DataSet& data) {
  const std::vector<int> held_out = draw_test(parts.training.labels, data.classes(), data.originals, share);
  if (held_out.empty()) return;
  require_host_memory(std::ssize(held_out), parts.training.shape);
  parts.test = {subset(parts.training, held_out)};
  data.audit.test = TestSource::held_out;
  for (const int image : held_out) data.audit.held_out.push_back(parts.training.name(image, "training"));
  parts.training.erase(held_out);
  std::vector<int> originals;
  for (const int original : data.originals) {
    const auto after = std::ranges::lower_bound(held_out, original);
    if (after == held_out.end() || *after != original)
      originals.push_back(original - static_cast<int>(after - held_out.begin()));
  }
  data.originals = std::move(originals);
}

std::vector<ClassCount> count_classes(const Parts& parts) {
  std::vector<ClassCount> counts;
  counts.reserve(parts.class_names.size());
  for (const std::string& name : parts.class_names) counts.push_back({name});
  for (const std::int32_t label : parts.training.labels) ++counts[label].training;
  for (const std::int32_t label : parts.validation.labels) ++counts[label].validation;
  for (const std::int32_t label : parts.test.labels) ++counts[label].test;
  return counts;
}

DataSet assemble(Parts parts, double test_share) {
  DataSet data{
      .format = parts.format, .class_names = parts.class_names, .given_validation = parts.validation.count()};
  data.audit = {.format = parts.format,
                .image = parts.training.shape,
                .empty_classes = std::move(parts.empty_classes),
                .test = parts.test.count() > 0 ? TestSource::given : TestSource::none,
                .skipped = std::move(parts.skipped)};
  data.originals = find_copies(parts, data.audit);
  if (parts.test.count() == 0) hold_out_test(parts, test_share, data);
  data.audit.classes = count_classes(parts);

  ImageSet& training = parts.training;
  ImageSet& test = parts.test;
  const std::size_t joined_bytes = training.pixels.size() + parts.validation.pixels.size();
  if (joined_bytes > training.pixels.capacity()) {
    require_host_memory(training.count() + parts.validation.count(), training.shape);
    training.pixels.reserve(joined_bytes);
  }
  training.pixels.insert(training.pixels.end(), parts.validation.pixels.begin(),
                         parts.validation.pixels.end());
  training.labels.insert(training.labels.end(), parts.validation.labels.begin(),
                         parts.validation.labels.end());
  data.training = std::make_shared<const ImageSet>(std::move(training));
  if (test.count() > 0) data.test = std::make_shared<const ImageSet>(std::move(test));
  return data;
}

}  // namespace

void refuse_unknown_label(const fs::path& path, int image, std::string_view label) {
  refuse_data(path,
              fmt::format("image {} has label {}, which no training image has; are they from the same set?",
                          image + 1, label));
}

DataSet load_data_set(const fs::path& path, const LoadOptions& options, const Progress& progress) {
  try {
    Parts parts = read_any_format(path, options, progress);
    check_usable(parts, path);
    if (options.size) {
      for (Part* part : {&parts.training, &parts.validation, &parts.test}) resize(*part, *options.size);
    }
    return assemble(std::move(parts), options.test_share);
  } catch (const fs::filesystem_error& error) {
    refuse_data(error.path1(), error.code().message());
  }
}

std::string fingerprint(const ImageSet& images) {
  std::uint64_t hash = hash_text(to_string(images.shape));
  hash = hash_bytes(std::as_bytes(std::span(images.labels)), hash);
  return fmt::format("{:016x}", hash_bytes(std::as_bytes(std::span(images.pixels)), hash));
}

ImageSet random_images(ImageShape shape, int count, int classes, std::uint64_t seed) {
  ImageSet images{shape, std::vector<std::uint8_t>(count * shape.values()), std::vector<std::int32_t>(count)};
  const std::uint64_t pixel_key = hash_text("pixels", seed);
  for (std::size_t first = 0; first < images.pixels.size(); first += sizeof(std::uint64_t)) {
    const std::uint64_t bits = random_bits(pixel_key, first);
    std::memcpy(&images.pixels[first], &bits, std::min(sizeof bits, images.pixels.size() - first));
  }
  const std::uint64_t label_key = hash_text("labels", seed);
  for (int image = 0; image < count; ++image)
    images.labels[image] = random_below(random_bits(label_key, image), classes);
  return images;
}

Normalisation normalisation_of(const PixelSums& sums, ImageShape shape, int count) {
  constexpr double least_deviation = 1e-3;
  const double pixels = static_cast<double>(count) * shape.height * shape.width;
  Normalisation normalisation;
  for (int channel = 0; channel < shape.channels; ++channel) {
    const double mean = static_cast<double>(sums.values[channel]) / pixels;
    const double deviation =
        std::sqrt(std::max(static_cast<double>(sums.squares[channel]) / pixels - mean * mean, 0.0));
    normalisation.mean[channel] = static_cast<float>(mean);
    normalisation.deviation[channel] = deviation < least_deviation ? 1.0F : static_cast<float>(deviation);
  }
  return normalisation;
}

}  // namespace brood
