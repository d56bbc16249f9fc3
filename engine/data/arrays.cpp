// Images and labels as NumPy arrays: the members of a .npz file, or .npy files in a folder.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>

#include "engine/data/formats.h"
#include "engine/data/host.h"
#include "engine/data/npy.h"

namespace brood {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr double full = 255;

/// The files of one part.
struct PartArrays {
  Part Parts::*part;
  std::string images;
  std::string labels;
};

struct Arrays {
  std::array<PartArrays, 3> parts{{{&Parts::training}, {&Parts::validation}, {&Parts::test}}};
  std::string class_names;
  std::vector<SkippedFile> unknown;
};

bool is_among(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

/// Where an array of this name belongs, as in x, x_train, trainX and val_labels. Null if nowhere.
std::string* place_of(Arrays& arrays, std::string name) {
  std::erase_if(name, [](char letter) { return letter == '_' || letter == '-'; });
  if (is_among(name, {"classes", "classnames", "labelnames", "targetnames"})) return &arrays.class_names;
  Part Parts::*part = &Parts::training;
  for (const std::string_view word : {"training", "train", "validation", "valid", "val", "testing", "test"}) {
    if (!name.starts_with(word) && !name.ends_with(word)) continue;
    part = part_named(word);
    name.erase(name.find(word), word.size());
    break;
  }
  PartArrays& files = *std::ranges::find(arrays.parts, part, &PartArrays::part);
  if (is_among(name, {"x", "images", "image", "imgs", "data", "arr0"})) return &files.images;
  if (is_among(name, {"y", "labels", "label", "targets", "target", "arr1"})) return &files.labels;
  return nullptr;
}

Arrays find_arrays(const DataFolder& folder, const std::vector<std::string>& files) {
  Arrays arrays;
  for (const std::string& file : files) {
    std::string* place = place_of(arrays, lower_case(std::filesystem::path(file).stem()));
    if (place == nullptr) {
      arrays.unknown.push_back({file, "its name is not one like x_train, y_val, x_test or classes"});
      continue;
    }
    if (!place->empty())
      refuse_data(folder.path, fmt::format("{} and {} seem to hold the same thing; keep one", *place, file));
    *place = file;
  }
  for (const PartArrays& part : arrays.parts) {
    if (part.images.empty() == part.labels.empty() && (part.part != &Parts::training || !part.images.empty()))
      continue;
    refuse_data(folder.path,
                fmt::format("it holds {}, which do not pair images with labels; name the arrays "
                            "x_train and y_train, and optionally x_val, y_val, x_test and y_test",
                            fmt::join(files, ", ")));
  }
  return arrays;
}

struct Layout {
  ImageShape shape;
  bool planar = false;  ///< NCHW
};

Layout layout_of(const NpyArray& array) {
  const std::vector<std::int64_t>& sizes = array.sizes();
  const auto refuse = [&](std::string_view cause) {
    array.refuse(fmt::format("its shape is ({}), {}", fmt::join(sizes, ", "), cause));
  };
  if (array.is_text()) array.refuse("it holds text, not pixels");
  if (sizes.size() != 3 && sizes.size() != 4)
    refuse("but images need (N, H, W), (N, H, W, C) or (N, C, H, W); reshape it");
  if (array.count() == 0) refuse("so it is empty");
  if (sizes[0] > max_images || *std::max_element(sizes.begin() + 1, sizes.end()) > max_image_side)
    refuse(fmt::format("but the limits are {} images, which come first, and sides of {}", max_images,
                       max_image_side));
  const auto size = [&](int axis) { return static_cast<int>(sizes[axis]); };
  if (sizes.size() == 3) return {{1, size(1), size(2)}};
  const bool last = size(3) <= max_image_channels;
  const bool first = size(1) <= max_image_channels;
  if (first && last)
    refuse("which could be (N, H, W, C) or (N, C, H, W); enlarge the images past 4 pixels a side");
  if (!first && !last)
    refuse("so neither the second axis nor the last can be the channels, which are at most 4");
  if (first) return {{size(1), size(2), size(3)}, true};
  return {{size(3), size(1), size(2)}};
}

/// Calls visit(first, count) for runs of the array's first axis, on all cores.
void for_each_block(const NpyArray& array, const std::function<void(std::int64_t, std::int64_t)>& visit) {
  const std::int64_t items = array.sizes().front();
  run_in_blocks(items, array.count() / items * std::max<int>(array.bytes_per_value(), sizeof(double)), visit);
}

/// The value of white: 1 or 255. The training images must leave no doubt.
double white_of(const NpyArray& array, bool is_training) {
  constexpr double most_for_one = 1.5;
  constexpr double least_for_full = 16;
  if (!array.is_fractional()) return array.is_boolean() ? 1 : full;
  std::vector<double> maxima(array.sizes().front());
  const std::int64_t values = array.count() / std::ssize(maxima);
  for_each_block(array, [&](std::int64_t first, std::int64_t count) {
    maxima[first] = std::ranges::max(array.numbers(first * values, count * values));
  });
  const double largest = std::ranges::max(maxima);
  if (is_training && largest > most_for_one && largest < least_for_full) {
    array.refuse(
        fmt::format("its largest value is {:g}, so its scale is unknown; clip or scale the pixels to run "
                    "from 0 to 1 or from 0 to 255, not standardised",
                    largest));
  }
  return largest > most_for_one ? full : 1;
}

/// Images from `first` on, in the array's own layout.
std::string scaled_images(const NpyArray& array, std::int64_t first, std::int64_t count, double white) {
  const std::int64_t values = array.count() / array.sizes().front();
  if (array.holds_bytes() && white == full) return array.bytes(first * values, count * values);
  const double scale = full / white;
  std::string bytes(count * values, '\0');
  char* byte = bytes.data();
  for (const double number : array.numbers(first * values, count * values)) {
    const double raised = number * scale + 0.5;
    if (!(raised >= 0 && raised < full + 1)) {
      array.refuse(
          fmt::format("image {} holds the value {:g}, so its scale is unknown; save pixels from 0 to 1 "
                      "or from 0 to 255, not standardised",
                      first + (byte - bytes.data()) / values + 1, number));
    }
    *byte++ = static_cast<char>(static_cast<int>(raised));
  }
  return bytes;
}

/// `white` is decided by the first array that is read, which is the training one.
Part read_images(NpyArray array, double& white) {
  const Layout layout = layout_of(array);
  const std::int64_t values = layout.shape.values();
  require_host_memory(array.sizes().front(), layout.shape, 1 + array.bytes_per_value_to_prepare());
  array.prepare();
  const double own_white = white_of(array, white == 0);
  if (white == 0) white = own_white;
  if (own_white != white)
    array.refuse(fmt::format("its values go up to {}, and the training images' up to {}; scale them alike",
                             own_white, white));
  Part part{{layout.shape, reserve_pixels(array.sizes().front(), layout.shape)}};
  part.pixels.resize(array.count());
  for_each_block(array, [&](std::int64_t first, std::int64_t count) {
    const std::string bytes = scaled_images(array, first, count, white);
    if (!layout.planar) {
      std::memcpy(&part.pixels[first * values], bytes.data(), bytes.size());
      return;
    }
    for (std::int64_t image = 0; image < count; ++image)
      interleave(&bytes[image * values], layout.shape, &part.pixels[(first + image) * values]);
  });
  return part;
}

/// Numbers sort by value, and text by its bytes.
using Label = std::pair<std::int64_t, std::string>;

std::string to_string(const Label& label) {
  return label.second.empty() ? std::to_string(label.first) : label.second;
}

Label label_of(const NpyArray& array, std::int64_t image, std::span<const double> row) {
  if (row.size() == 1) {
    if (row[0] != std::floor(row[0]) || std::abs(row[0]) > 0x1p53)
      array.refuse(
          fmt::format("label {} is {:g}, but a class is a whole number or a name", image + 1, row[0]));
    return {static_cast<std::int64_t>(row[0]), {}};
  }
  if (std::ranges::count(row, 1.0) != 1 || std::ranges::count(row, 0.0) + 1 != std::ssize(row))
    array.refuse(fmt::format("row {} is not one-hot; give each image exactly one class", image + 1));
  return {std::ranges::find(row, 1.0) - row.begin(), {}};
}

std::vector<Label> read_labels(NpyArray& array, std::int64_t images) {
  const std::vector<std::int64_t>& sizes = array.sizes();
  if (sizes.empty() || sizes.size() > 2 || sizes[0] != images || array.count() == 0 ||
      (array.is_text() && array.count() != images)) {
    array.refuse(fmt::format("its shape is ({}), but there are {} images; give one label for each",
                             fmt::join(sizes, ", "), images));
  }
  const std::int64_t columns = array.count() / images;
  if (columns > max_classes)
    array.refuse(fmt::format("its rows have {} values, and the limit is {} classes", columns, max_classes));
  array.prepare();
  std::vector<Label> labels(images);
  for_each_block(array, [&](std::int64_t first, std::int64_t count) {
    if (array.is_text()) {
      for (std::string& text : array.texts(first, count)) {
        if (text.empty()) array.refuse(fmt::format("label {} is empty; give each image a class", first + 1));
        labels[first++].second = std::move(text);
      }
      return;
    }
    const std::vector<double> rows = array.numbers(first * columns, count * columns);
    for (std::int64_t row = 0; row < count; ++row)
      labels[first + row] = label_of(array, first + row, std::span(rows).subspan(row * columns, columns));
  });
  return labels;
}

/// `names`, if given, is indexed by the labels' values.
std::vector<std::string> name_classes(const std::vector<Label>& classes, std::optional<NpyArray> names) {
  const bool named = names && names->is_text() && classes.back().second.empty();
  if (named) {
    if (classes.front().first < 0 || classes.back().first >= names->count()) {
      names->refuse(fmt::format("it names {} classes, but the labels run from {} to {}", names->count(),
                                classes.front().first, classes.back().first));
    }
    names->prepare();
  }
  std::vector<std::string> class_names;
  class_names.reserve(classes.size());
  for (const Label& label : classes)
    class_names.push_back(named ? names->texts(label.first, 1).front() : to_string(label));
  return class_names;
}

}  // namespace

std::optional<Parts> read_arrays(const DataFolder& folder) {
  std::vector<std::string> files;
  std::ranges::copy_if(folder.files, std::back_inserter(files),
                       [](const std::string& name) { return name.ends_with(".npy"); });
  // Beside class folders, .npy files are somebody's notes.
  if (folder.named_file.empty() ? files.empty() || folder.folders.size() > 1
                                : !folder.named_file.ends_with(".npy"))
    return std::nullopt;
  const Arrays arrays = find_arrays(folder, files);
  const auto open = [&](const std::string& file) { return NpyArray(folder.tree, folder.path / file); };

  Parts parts{.format = "NumPy arrays", .skipped = arrays.unknown};
  std::vector<Label> classes;
  double white = 0;
  for (const PartArrays& names : arrays.parts) {
    if (names.images.empty()) continue;
    Part& part = parts.*names.part = read_images(open(names.images), white);
    NpyArray array = open(names.labels);
    const std::vector<Label> labels = read_labels(array, std::ssize(part.pixels) / part.shape.values());
    if (classes.empty()) {
      const std::set<Label> distinct(labels.begin(), labels.end());
      classes.assign(distinct.begin(), distinct.end());
    }
    for (const Label& label : labels) {
      const auto found = std::ranges::lower_bound(classes, label);
      if (found == classes.end() || *found != label)
        refuse_unknown_label(folder.path / names.labels, part.count(), to_string(label));
      part.labels.push_back(static_cast<std::int32_t>(found - classes.begin()));
    }
  }
  parts.class_names = name_classes(
      classes, arrays.class_names.empty() ? std::nullopt : std::optional(open(arrays.class_names)));
  return parts;
}

}  // namespace brood
