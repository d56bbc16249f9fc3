#include "apps/table_prediction.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "engine/files.h"
#include "engine/table/libsvm_export.h"
#include "ga/svm/settings.h"

namespace brood {
namespace {

/// Of one table's rows.
struct Predictions {
  std::string path;
  std::vector<int> lines;
  std::vector<int> predicted;
  std::vector<int> labels;
  Classes classes;  ///< the model's, and then the table's others

  bool has_labels() const { return std::ranges::max(labels) != no_label; }
};

/// Adds the rows in LIBSVM's format to `features_text`, if there is one.
Predictions predict_table(const TableModel& model, const std::string& path, const TableOptions& options,
                          std::optional<std::string>& features_text) {
  const DataTable table = read_table(path == "-" ? "/dev/stdin" : path, options);
  Predictions predictions{path, table.lines, {}, std::vector(table.rows(), no_label), model.classes};
  if (const std::optional<int> label = find_label(model.encoding, table))
    predictions.labels = labels_of(table, *label, predictions.classes);
  std::vector<std::string> notes = table.notes;
  const auto predict = [&](std::span<const int> rows, const svm::Features& features) {
    std::ranges::copy(svm::predict(model.machine, features), std::back_inserter(predictions.predicted));
    if (features_text)
      *features_text +=
          libsvm_data_text(model, features, std::span(predictions.labels).subspan(rows.front()));
  };
  encode_in_batches(model.encoding, table, all_rows(table), &notes, predict);
  ConsoleReporter reporter;
  for (const std::string& note : notes) reporter.note(fmt::format("{}: {}", path, note));
  return predictions;
}

void print_rows(const Predictions& table, bool with_labels, TableStream& stream) {
  constexpr std::size_t rows_at_once = 1000;
  const std::vector<std::string>& names = table.classes.names;
  for (std::size_t first = 0; first < table.lines.size(); first += rows_at_once) {
    std::vector<std::vector<Cell>> rows;
    for (std::size_t row = first; row < std::min(first + rows_at_once, table.lines.size()); ++row) {
      rows.push_back({fmt::format("{}:{}", table.path, table.lines[row]), names[table.predicted[row]]});
      const int label = table.labels[row];
      if (with_labels)
        rows.back().push_back(label == no_label ? Cell(std::optional<double>()) : names[label]);
    }
    stream.add(std::move(rows));
  }
}

}  // namespace

void predict_tables(const std::filesystem::path& model_path, const Arguments& arguments) {
  if (arguments.has("--probabilities") || arguments.has("--logits"))
    throw BadInput(
        "a support vector machine gives no probabilities or logits; its model.onnx gives votes and "
        "decisions");
  const TableModel model = read_table_model(model_path);
  TableOptions options = options_for(model.encoding);
  const SettingValues given{{"decimal", arguments.text("--decimal")}};
  options.decimal_comma = svm_settings().parse(resolve_svm_settings(given)).reading.decimal_comma;

  // Nothing is printed until every table has been read, so a refusal leaves no partial output.
  std::vector<Predictions> tables;
  std::optional<std::string> features_text;
  if (arguments.has("--features")) features_text.emplace();
  for (const std::string& path : arguments.list("INPUT"))
    tables.push_back(predict_table(model, path, options, features_text));
  if (features_text) write_file_atomically(arguments.text("--features"), *features_text);

  const bool with_labels = std::ranges::any_of(tables, &Predictions::has_labels);
  std::vector<std::string> columns{"input", "label"};
  if (with_labels) columns.emplace_back("true_label");
  TableStream stream("predictions", columns, arguments);
  for (const Predictions& table : tables) print_rows(table, with_labels, stream);
  stream.finish();
}

}  // namespace brood
