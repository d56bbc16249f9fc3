#pragma once

#include <filesystem>

#include "engine/table/table_model.h"

namespace brood {

/// Writes the model, its encoding included, as ONNX: see docs/svm-models.md.
void write_onnx(const std::filesystem::path& path, const TableModel& model);

}  // namespace brood
