#pragma once

#include <span>

#include "ga/reporter.h"
#include "ga/svm/problem.h"

namespace brood {

/// Trains one setting on `rows`, with the statistics of `encoding` learnt anew from them. The columns that
/// the setting's mask switches off are left out of the model's encoding, so prediction does not need them.
TableModel train_table_model(Device& device, const LabelledTable& data, std::span<const int> rows,
                             Encoding encoding, svm::Setting setting, const SvmSettings& settings,
                             Reporter& reporter);

/// Writes model.safetensors and model.onnx, and model.libsvm and model.range if LIBSVM has the kernel.
void write_svm_files(const std::filesystem::path& model_path, const TableModel& model);

}  // namespace brood
