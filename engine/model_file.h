// A trained model as a safetensors file: see docs/model-file.md.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/architecture.h"
#include "engine/data/image_set.h"
#include "engine/tensor_file.h"

namespace brood {

struct Model {
  Architecture architecture;
  ImageShape image;
  std::vector<std::string> class_names;
  Normalisation normalisation;
  std::vector<NamedTensor> tensors;
};

/// All but the tensors, as every model file holds it.
Metadata metadata_of(const Model& model);

/// Equal models give equal bytes. Writes with `write_file_atomically`.
void write_model(const std::filesystem::path& path, const Model& model);

/// The tensors come in order of name. Throws BadInput for a file that is damaged, foreign or of a newer
/// format.
Model read_model(const std::filesystem::path& path);

/// "network" for a `Model`; empty if the file does not say. Reads only the header.
std::string model_kind(const std::filesystem::path& path);

}  // namespace brood
