// The binary versions of CIFAR: a record is its label bytes, then a red, a green and a blue plane.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "engine/data/formats.h"
#include "engine/data/host.h"
#include "engine/text.h"

namespace brood {
namespace {

constexpr ImageShape cifar_shape{3, 32, 32};
constexpr std::size_t image_bytes = std::size_t{3} * 32 * 32;

struct Layout {
  std::string format;
  int classes;
  std::size_t label_bytes;  ///< the last one is the class
  std::vector<std::string> training_files;
  std::string test_file;
  std::string names_file;

  std::int64_t record_bytes() const { return label_bytes + image_bytes; }
};

std::int64_t count_records(const DataFolder& folder, const std::string& name, const Layout& layout) {
  const std::filesystem::path path = folder.path / name;
  if (!folder.files.contains(name))
    refuse_data(path, fmt::format("this part of {} is missing; download it again", layout.format));
  const std::int64_t bytes = folder.tree.size(path);
  if (bytes == 0 || bytes % layout.record_bytes() != 0) {
    refuse_data(
        path,
        fmt::format("it is cut short or is not {}: it has {} bytes, and a record takes {}; download it again",
                    layout.format, bytes, layout.record_bytes()));
  }
  return bytes / layout.record_bytes();
}

void append_records(const DataFolder& folder, const std::string& name, const Layout& layout,
                    ImageSet& images) {
  const std::filesystem::path path = folder.path / name;
  const std::int64_t records = count_records(folder, name, layout);
  const std::int64_t record_bytes = layout.record_bytes();
  const std::int64_t earlier = images.count();
  images.labels.resize(earlier + records);
  images.pixels.resize(images.labels.size() * image_bytes);
  run_in_blocks(records, record_bytes, [&](std::int64_t first, std::int64_t count) {
    const std::string block = folder.tree.read(path, first * record_bytes, count * record_bytes);
    if (std::ssize(block) < count * record_bytes) refuse_data(path, "it was cut short while it was read");
    for (std::int64_t index = first; index < first + count; ++index) {
      const char* planes = &block[(index - first) * record_bytes + layout.label_bytes];
      const int label = static_cast<std::uint8_t>(planes[-1]);
      if (label >= layout.classes) {
        refuse_data(path, fmt::format("record {} has label {}, but those of {} end at {}; download it again",
                                      index + 1, label, layout.format, layout.classes - 1));
      }
      images.labels[earlier + index] = label;
      interleave(planes, cifar_shape, &images.pixels[(earlier + index) * image_bytes]);
    }
  });
}

Part read_images(const DataFolder& folder, const std::vector<std::string>& names, const Layout& layout) {
  std::int64_t total = 0;
  for (const std::string& name : names) total += count_records(folder, name, layout);
  Part images{{cifar_shape, reserve_pixels(total, cifar_shape)}};
  for (const std::string& name : names) append_records(folder, name, layout, images);
  return images;
}

std::vector<std::string> read_class_names(const DataFolder& folder, const Layout& layout) {
  std::vector<std::string> names;
  if (!folder.files.contains(layout.names_file)) {
    for (int label = 0; label < layout.classes; ++label) names.push_back(std::to_string(label));
    return names;
  }
  constexpr std::int64_t most_bytes = 1 << 16;
  const std::filesystem::path path = folder.path / layout.names_file;
  const std::string text = folder.tree.read(path, 0, most_bytes);
  if (text.find('\0') != std::string::npos)
    refuse_data(path, "it is not UTF-8 text; save it as UTF-8, or remove it");
  std::istringstream lines{std::string(without_byte_order_mark(text))};
  for (std::string line; std::getline(lines, line);) {
    if (!trimmed(line).empty()) names.emplace_back(trimmed(line));
  }
  if (std::ssize(names) != layout.classes) {
    refuse_data(path,
                fmt::format("it names {} classes, but {} has {}; give one name a line, or remove the file",
                            names.size(), layout.format, layout.classes));
  }
  return names;
}

std::optional<Parts> read_cifar(const DataFolder& folder, const Layout& layout) {
  const auto present = [&](const std::string& name) { return folder.files.contains(name); };
  const auto chosen = [&](const std::string& name) {
    return folder.named_file.empty() ? present(name) : folder.named_file == name;
  };
  if (std::ranges::none_of(layout.training_files, chosen)) return std::nullopt;
  Parts data{layout.format, read_class_names(folder, layout)};
  data.training = read_images(folder, layout.training_files, layout);
  if (present(layout.test_file)) data.test = read_images(folder, {layout.test_file}, layout);
  return data;
}

}  // namespace

std::optional<Parts> read_cifar10(const DataFolder& folder) {
  return read_cifar(folder, {.format = "CIFAR-10",
                             .classes = 10,
                             .label_bytes = 1,
                             .training_files = {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin",
                                                "data_batch_4.bin", "data_batch_5.bin"},
                             .test_file = "test_batch.bin",
                             .names_file = "batches.meta.txt"});
}

std::optional<Parts> read_cifar100(const DataFolder& folder) {
  return read_cifar(folder, {.format = "CIFAR-100",
                             .classes = 100,
                             .label_bytes = 2,
                             .training_files = {"train.bin"},
                             .test_file = "test.bin",
                             .names_file = "fine_label_names.txt"});
}

}  // namespace brood
