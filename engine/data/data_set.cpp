#include "engine/data/data_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "engine/data/formats.h"
#include "engine/data/host.h"
#include "engine/data/picture.h"
#include "engine/data/split.h"
#include "engine/hash.h"
#include "engine/utf8.h"
#include "kernels/errors.h"
#include "kernels/random.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

std::string to_string(ImageShape shape) {
  return fmt::format("{}x{}x{}", shape.channels, shape.height, shape.width);
}

void resize(ImageSet& images, ImageSize size) {
  const ImageShape shape{images.shape.channels, size.height, size.width};
  if (shape == images.shape || images.count() == 0) return;
  std::vector<std::uint8_t> pixels = reserve_pixels(images.count(), shape);
  pixels.resize(images.count() * shape.values());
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
  if (std::ssize(names) > max_classes) {
    refuse_data(path, fmt::format("it has {} classes, and the limit is {}; are the labels really classes?",
                                  names.size(), max_classes));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (utf8_length(name) != name.size()) {
      refuse_data(path, fmt::format("the class name {:?} is not UTF-8; rename the classes, or unpack the "
                                    "archive with a tool that converts its names",
                                    name));
    }
    if (name.empty()) refuse_data(path, "a class has an empty name; give each its own name");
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
                .skipped = std::move(parts.skipped),
                .lost_bands = parts.lost_bands};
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
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(fmt::format("{}: there is not enough memory to load it", path.string()));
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
