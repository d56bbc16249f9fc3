// A support vector machine with the encoding that feeds it, and its files: see docs/svm-models.md.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "engine/svm/model.h"
#include "engine/table/encoding.h"
#include "engine/table/labels.h"

namespace brood {

struct TableModel {
  Encoding encoding;
  Classes classes;
  svm::Model machine;  ///< over the encoding's features, with no mask
};

/// The class of each of `rows`. `notes` and errors are those of `encode`.
std::vector<int> predict_rows(const TableModel& model, const DataTable& table, std::span<const int> rows,
                              std::vector<std::string>* notes = nullptr);

/// A safetensors file. Equal models give equal bytes.
void write_table_model(const std::filesystem::path& path, const TableModel& model);
/// Throws BadInput for a file that is damaged, foreign or of a newer format.
TableModel read_table_model(const std::filesystem::path& path);

/// What an ONNX model's metadata says of the classes and of its input's columns, as JSON.
std::string classes_as_json(const TableModel& model);
std::string columns_as_json(const TableModel& model);

}  // namespace brood
