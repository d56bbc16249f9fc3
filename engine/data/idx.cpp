// MNIST's format: two zero bytes, a type, a rank, that many big-endian sizes, then the values.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "engine/data/byte_stream.h"
#include "engine/data/formats.h"
#include "engine/data/host.h"

namespace brood {
namespace {

constexpr std::uint8_t unsigned_byte_type = 0x08;
constexpr std::size_t max_rank = 4;
constexpr std::int64_t max_bytes = std::int64_t{32} << 30;

/// An IDX file of bytes, gzipped or not, whose header has been read.
class IdxFile {
 public:
  IdxFile(const DataFolder& folder, const std::string& name)
      : path_(folder.path / name), file_(folder.tree, path_) {
    const auto magic = read_word();
    if (magic[0] != 0 || magic[1] != 0 || magic[3] == 0 || magic[3] > max_rank) {
      refuse("it does not start as an IDX file does; download it again");
    }
    if (magic[2] != unsigned_byte_type) {
      refuse(
          fmt::format("its values have IDX type {:#04x}; convert them to unsigned bytes (0x08)", magic[2]));
    }
    sizes_.resize(magic[3]);
    for (std::int64_t& size : sizes_) {
      for (const std::uint8_t byte : read_word()) size = size << 8 | byte;
    }
  }

  const std::vector<std::int64_t>& sizes() const { return sizes_; }

  [[noreturn]] void refuse(std::string_view cause) const { refuse_data(path_, cause); }

  /// The rest of the file. Memory is touched only for what the file really holds.
  std::vector<std::uint8_t> read_values(std::int64_t items, ImageShape shape) {
    constexpr std::int64_t chunk = std::int64_t{1} << 20;
    std::vector<std::uint8_t> values = reserve_pixels(items, shape);
    const std::int64_t count = items * shape.values();
    while (std::ssize(values) < count) {
      const std::int64_t done = std::ssize(values);
      values.resize(std::min(done + chunk, count));
      const std::int64_t have = done + file_.read(std::span(values).subspan(done));
      if (have < std::ssize(values)) {
        refuse(fmt::format(
            "it is cut short: its header promises {} bytes of data, and it holds {}; download it again",
            count, have));
      }
    }
    // Reading to the end also verifies gzip's checksum.
    std::array<std::uint8_t, 1> extra{};
    if (file_.read(extra) != 0)
      refuse(fmt::format("it holds more than the {} bytes of data that its header promises", count));
    return values;
  }

 private:
  std::array<std::uint8_t, 4> read_word() {
    std::array<std::uint8_t, 4> word{};
    if (file_.read(word) < std::ssize(word)) refuse("it is cut short inside its header; download it again");
    return word;
  }

  std::filesystem::path path_;
  ByteStream file_;
  std::vector<std::int64_t> sizes_;
};

ImageShape image_shape(const IdxFile& file) {
  const std::vector<std::int64_t>& sizes = file.sizes();
  const auto refuse = [&](std::string_view cause) {
    file.refuse(fmt::format("its header gives the sizes {}, but {}", fmt::join(sizes, " x "), cause));
  };
  if (sizes.size() < 3) refuse("images need a count, a height and a width");
  const std::int64_t channels = sizes.size() == 4 ? sizes[3] : 1;
  if (std::ranges::min(sizes) == 0) refuse("none may be zero");
  if (sizes[0] > max_images || sizes[1] > max_image_side || sizes[2] > max_image_side) {
    refuse(
        fmt::format("the limits are {} images and sides of {}; is it damaged?", max_images, max_image_side));
  }
  if (channels > max_image_channels)
    refuse(fmt::format("the last, the channels, may be at most {}", max_image_channels));
  const ImageShape shape{static_cast<int>(channels), static_cast<int>(sizes[1]), static_cast<int>(sizes[2])};
  if (sizes[0] * shape.values() > max_bytes)
    refuse(fmt::format("the limit is {} GiB; is it damaged?", max_bytes >> 30));
  return shape;
}

/// The files of one part of one set.
struct IdxNames {
  std::string images;
  std::string labels;
};

Part read_part(const DataFolder& folder, const IdxNames& part) {
  if (part.labels.empty())
    refuse_data(folder.path / part.images, "its labels file is missing; put it in the same folder");
  if (part.images.empty())
    refuse_data(folder.path / part.labels, "its images file is missing; put it in the same folder");
  IdxFile images(folder, part.images);
  IdxFile labels(folder, part.labels);
  const ImageShape shape = image_shape(images);
  const std::int64_t count = images.sizes().front();
  if (labels.sizes() != std::vector{count}) {
    labels.refuse(fmt::format("it has {} labels, but {} has {} images; are they from the same set?",
                              fmt::join(labels.sizes(), " x "), part.images, count));
  }
  require_host_memory(count, shape);
  const std::vector<std::uint8_t> values = labels.read_values(count, {1, 1, 1});
  return {{shape, images.read_values(count, shape), {values.begin(), values.end()}}};
}

struct SetFiles {
  IdxNames training;
  IdxNames test;
};

/// By the prefix that a set's files share, as in emnist-digits-train-images-idx3-ubyte.gz.
std::map<std::string, SetFiles> find_sets(const DataFolder& folder) {
  std::map<std::string, SetFiles> sets;
  std::optional<std::string> named_prefix;
  for (const std::string& name : folder.files) {
    std::string plain = name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name;
    std::ranges::replace_if(
        plain, [](char letter) { return letter == '.' || letter == '_'; }, '-');
    for (const std::string_view part : {"train", "t10k", "test"}) {
      for (const std::string_view content : {"images-idx3", "images-idx4", "labels-idx1"}) {
        const std::string ending = fmt::format("{}-{}-ubyte", part, content);
        if (!plain.ends_with(ending)) continue;
        const std::string prefix = name.substr(0, plain.size() - ending.size());
        IdxNames& files = part == "train" ? sets[prefix].training : sets[prefix].test;
        std::string& file = content.starts_with("images") ? files.images : files.labels;
        if (file.empty()) file = name;  // an unpacked file sorts before its gzipped twin
        if (name == folder.named_file) named_prefix = prefix;
      }
    }
  }
  if (named_prefix) return {{*named_prefix, sets[*named_prefix]}};
  if (!folder.named_file.empty()) sets.clear();
  return sets;
}

/// Numbers the classes from 0, in the order of the label values that the training set uses.
void renumber(ImageSet& images, const std::set<int>& values, const std::filesystem::path& path) {
  std::array<int, 256> classes{};
  classes.fill(-1);
  int next = 0;
  for (const int value : values) classes[value] = next++;
  for (int image = 0; image < images.count(); ++image) {
    std::int32_t& label = images.labels[image];
    if (classes[label] < 0) refuse_unknown_label(path, image, std::to_string(label));
    label = classes[label];
  }
}

}  // namespace

std::optional<Parts> read_idx(const DataFolder& folder) {
  const std::map<std::string, SetFiles> sets = find_sets(folder);
  if (sets.empty()) return std::nullopt;
  if (sets.size() > 1) {
    refuse_data(folder.path,
                fmt::format("it holds {} IDX data sets; name the training images file of one", sets.size()));
  }
  const SetFiles& files = sets.begin()->second;
  const auto present = [](const IdxNames& part) { return !part.images.empty() || !part.labels.empty(); };
  if (!present(files.training)) {
    refuse_data(folder.path,
                "it holds test files only; add train-images-idx3-ubyte and train-labels-idx1-ubyte");
  }

  Parts data{.format = "IDX", .training = read_part(folder, files.training)};
  const std::set<int> values(data.training.labels.begin(), data.training.labels.end());
  for (const int value : values) data.class_names.push_back(std::to_string(value));
  renumber(data.training, values, folder.path / files.training.labels);
  if (present(files.test)) {
    data.test = read_part(folder, files.test);
    renumber(data.test, values, folder.path / files.test.labels);
  }
  return data;
}

}  // namespace brood
