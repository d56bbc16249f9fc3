#include "ga/svm/final_model.h"

#include "engine/files.h"
#include "engine/onnx/table_model_export.h"
#include "engine/table/libsvm_export.h"

namespace brood {

TableModel train_table_model(Device& device, const LabelledTable& data, std::span<const int> rows,
                             Encoding encoding, svm::Setting setting, const SvmSettings& settings,
                             Reporter& reporter) {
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
    reporter.progress("training", done);
    return true;
  };
  svm::Training training = solver.train(setting, observer).value();
  if (training.effort.status != svm::Status::ok)
    reporter.note(
        "training stopped at the iteration cap, so the model is not the optimum; see --iteration-cap");
  model.machine = std::move(training.model);
  return model;
}

void write_svm_files(const std::filesystem::path& model_path, const TableModel& model) {
  const auto sibling = [&](const char* extension) {
    return std::filesystem::path(model_path).replace_extension(extension);
  };
  write_table_model(model_path, model);
  write_onnx(sibling("onnx"), model);
  if (libsvm_has(model.machine.setting.kernel)) {
    write_file_atomically(sibling("libsvm"), libsvm_model_text(model));
    write_file_atomically(sibling("range"), libsvm_range_text(model.encoding));
  } else {  // an extended search may have had another winner
    std::filesystem::remove(sibling("libsvm"));
    std::filesystem::remove(sibling("range"));
  }
}

}  // namespace brood
