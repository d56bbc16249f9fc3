#include "engine/data/formats.h"

#include <fmt/format.h>

#include <array>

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

}  // namespace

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
  refuse_data(
      path,
      "no data set recognised; name a folder that holds a folder of images for each class, CIFAR's "
      "binary files or IDX files, or name an archive of these or a .npz file. For a table, use `brood svm`");
}

std::string DataFolder::name_of(const fs::path& inside) const {
  const std::string& whole = inside.native();
  return whole.substr(whole.find_first_not_of('/', path.native().size()));
}

void interleave(const char* planes, ImageShape shape, std::uint8_t* pixels) {
  const std::int64_t values = shape.values();
  for (int channel = 0; channel < shape.channels; ++channel) {
#pragma GCC unroll 8
    for (std::int64_t place = channel; place < values; place += shape.channels) pixels[place] = *planes++;
  }
}

void refuse_unknown_label(const fs::path& path, int image, std::string_view label) {
  refuse_data(path,
              fmt::format("image {} has label {}, which no training image has; are they from the same set?",
                          image + 1, label));
}

}  // namespace brood
