// The safetensors container in which every kind of model is kept: see docs/model-file.md.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/named_tensor.h"

namespace brood {

/// Without the container's own keys: format, brood_format and checksum.
using Metadata = std::map<std::string, std::string>;

struct TensorFile {
  Metadata metadata;
  std::vector<NamedTensor> tensors;
};

/// Equal contents give equal bytes. Text that is not UTF-8 gets U+FFFD. Writes with `write_file_atomically`.
void write_tensor_file(const std::filesystem::path& path, const TensorFile& file);

/// The tensors come in order of name. Throws BadInput for a file that is damaged, foreign or of a newer
/// format.
TensorFile read_tensor_file(const std::filesystem::path& path);

/// Reads the file for `interpret`, and names it in any BadInput or JSON error that this throws.
void interpret_tensor_file(const std::filesystem::path& path,
                           const std::function<void(TensorFile)>& interpret);

/// Reads the header alone, and so cannot verify the checksum.
Metadata read_metadata(const std::filesystem::path& path);

}  // namespace brood
