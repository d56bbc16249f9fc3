#pragma once

#include <filesystem>

#include "engine/model_file.h"

namespace brood {

/// Writes the model as ONNX: see docs/deployment.md. Equal models give equal bytes.
void write_onnx(const std::filesystem::path& path, const Model& model);

}  // namespace brood
