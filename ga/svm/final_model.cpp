#include "ga/svm/final_model.h"

#include "engine/files.h"
#include "engine/onnx/table_model_export.h"
#include "engine/table/libsvm_export.h"

namespace brood {

TrainedModel train_table_model(Device& device, const LabelledTable& data, std::span<const int> rows,
                               Encoding encoding, svm::Setting setting, const SvmSettings& settings,
                               const std::function<void(double)>& on_progress) {
  std::size_t first = 0;
  for (EncodedColumn& column : encoding.columns) {
    const int features = column.features();
    if (features > 0 && !setting.mask.empty() && setting.mask[first] == 0)
      column = {column.name, ColumnRole::switched_off};
    first += features;
  }
  setting.mask.clear();

  TableModel model{refit_encoding(std::move(encoding), data.table, rows), data.classes};
  svm::Solver solver(device, training_set(data, rows, model.encoding, settings.weights), settings.solver);
  svm::Observer observer;
  observer.proceed = [&](double done) {
    on_progress(done);
    return true;
  };
  svm::Training training = solver.train(setting, observer).value();
  model.machine = std::move(training.model);
  return {std::move(model), training.effort.status == svm::Status::ok};
}

void write_svm_files(const std::filesystem::path& model_path, const TableModel& model) {
  const auto sibling = [&](const char* extension) {
    return std::filesystem::path(model_path).replace_extension(extension);
  };
  write_table_model(model_path, model);
  write_onnx(sibling("onnx"), model);
  const auto write_or_remove = [&](const char* extension, const std::optional<std::string>& text) {
    if (text) return write_file_atomically(sibling(extension), *text);
    std::filesystem::remove(sibling(extension));  // an extended search may have had another winner
  };
  const bool for_libsvm = libsvm_has(model.machine.setting.kernel);
  write_or_remove("libsvm", for_libsvm ? std::optional(libsvm_model_text(model)) : std::nullopt);
  write_or_remove("range", for_libsvm ? libsvm_range_text(model.encoding) : std::nullopt);
}

}  // namespace brood
