#pragma once

#include <functional>
#include <span>

#include "ga/svm/problem.h"

namespace brood {

struct TrainedModel {
  TableModel model;
  bool converged = true;
};

/// Trains one setting on `rows`, with the statistics of `encoding` learnt anew from them. The columns that
/// the setting's mask switches off are left out of the model's encoding, so prediction does not need them.
TrainedModel train_table_model(Device& device, const LabelledTable& data, std::span<const int> rows,
                               Encoding encoding, svm::Setting setting, const SvmSettings& settings,
                               const std::function<void(double done)>& on_progress);

/// Writes model.safetensors and model.onnx, and those of model.libsvm and model.range that LIBSVM could use.
void write_svm_files(const std::filesystem::path& model_path, const TableModel& model);

}  // namespace brood
