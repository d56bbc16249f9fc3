#include "apps/table_prediction.h"

#include <fmt/format.h>

#include "apps/output.h"
#include "apps/progress.h"
#include "engine/files.h"
#include "engine/table/libsvm_export.h"
#include "ga/svm/settings.h"

namespace brood {

void predict_tables(const std::filesystem::path& model_path, const Arguments& arguments) {
  if (arguments.has("--probabilities") || arguments.has("--logits"))
    throw BadInput(
        "a support vector machine gives no probabilities or logits; its model.onnx gives votes and "
        "decisions");
  const TableModel model = read_table_model(model_path);
  TableOptions options = options_for(model.encoding);
  const SettingValues given{{"decimal", arguments.text("--decimal")}};
  options.decimal_comma = svm_settings().parse(resolve_svm_settings(given)).reading.decimal_comma;

  Table predictions{{"input", "label", "true_label"}};
  bool any_labelled = false;
  std::string features_text;
  for (const std::string& path : arguments.list("INPUT")) {
    const DataTable table = read_table(path == "-" ? "/dev/stdin" : path, options);
    std::vector<std::string> notes = table.notes;
    const svm::Features features{model.encoding.features(),
                                 encode(model.encoding, table, all_rows(table), &notes)};
    const std::vector<int> predicted = svm::predict(model.machine, features);

    Classes classes = model.classes;
    const std::optional<int> label = find_label(model.encoding, table);
    const std::vector<int> labels =
        label ? labels_of(table, *label, classes) : std::vector(table.rows(), no_label);
    for (int row = 0; row < table.rows(); ++row) {
      any_labelled |= labels[row] != no_label;
      predictions.rows.push_back(
          {fmt::format("{}:{}", path, table.lines[row]), classes.names[predicted[row]],
           labels[row] == no_label ? Cell(std::optional<double>()) : classes.names[labels[row]]});
    }
    if (arguments.has("--features")) features_text += libsvm_data_text(model, features, labels);
    ConsoleReporter reporter;
    for (const std::string& note : notes) reporter.note(fmt::format("{}: {}", path, note));
  }

  if (!any_labelled) {
    predictions.columns.pop_back();
    for (std::vector<Cell>& row : predictions.rows) row.pop_back();
  }
  if (arguments.has("--features")) write_file_atomically(arguments.text("--features"), features_text);
  TableStream stream("predictions", predictions.columns, arguments);
  stream.add(std::move(predictions.rows));
  stream.finish();
}

}  // namespace brood
