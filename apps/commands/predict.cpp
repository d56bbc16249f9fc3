#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "apps/input/options.h"
#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "apps/prediction.h"
#include "apps/table_prediction.h"
#include "engine/data/image_files.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

/// Turns an image's logits into the row that the options ask for.
class RowFormat {
 public:
  RowFormat(const std::vector<std::string>& classes, const Arguments& arguments)
      : classes_(classes),
        probabilities_(arguments.has("--probabilities")),
        logits_(arguments.has("--logits")) {}

  std::vector<std::string> columns() const {
    std::vector<std::string> columns{"input", "label", "probability"};
    const auto add = [&](const std::string& prefix) {
      for (const std::string& name : classes_) columns.push_back(prefix + name);
    };
    if (probabilities_) add("probability_");
    if (logits_) add("logit_");
    return columns;
  }

  std::vector<Cell> row(const fs::path& file, std::span<const float> logits) const {
    const std::vector<double> probabilities = probabilities_of(logits);
    const auto best = std::ranges::max_element(logits) - logits.begin();
    std::vector<Cell> row{file.string(), classes_[best], rounded(probabilities[best])};
    if (probabilities_) std::ranges::transform(probabilities, std::back_inserter(row), rounded);
    if (logits_) std::ranges::transform(logits, std::back_inserter(row), rounded);
    return row;
  }

 private:
  /// Further digits would be the noise of float32.
  static Cell rounded(double value) { return std::round(value * 1e6) / 1e6; }

  const std::vector<std::string>& classes_;
  bool probabilities_;
  bool logits_;
};

std::vector<fs::path> given_files(const Arguments& arguments) {
  const std::vector<std::string>& inputs = arguments.list("INPUT");
  std::vector<fs::path> files = list_image_files(std::vector<fs::path>(inputs.begin(), inputs.end()));
  if (files.empty()) throw BadInput(fmt::format("there are no image files in {}", fmt::join(inputs, ", ")));
  return files;
}

void predict_images(const Arguments& arguments) {
  if (arguments.has("--features")) throw BadInput("--features is for tables, and this model is a network");
  const int most_images = arguments.parse("--batch", parse_int, 1, 65536);
  const std::vector<fs::path> files = given_files(arguments);
  const OpenModel model = open_model(arguments, most_images);
  const std::size_t classes = model.class_names.size();
  constexpr std::int64_t most_bytes = std::int64_t{256} << 20;
  const std::size_t batch = std::clamp<std::int64_t>(most_bytes / model.image.values(), 1, most_images);
  const RowFormat format(model.class_names, arguments);
  TableStream table("predictions", format.columns(), arguments);
  ConsoleReporter reporter;
  const bool rows_show_progress = isatty(STDOUT_FILENO) != 0;
  std::size_t skipped = 0;
  for (std::size_t first = 0; first < files.size(); first += batch) {
    if (first > 0 && !rows_show_progress) reporter.progress("predicting", 1.0 * first / files.size());
    const auto part = std::span(files).subspan(first, std::min(batch, files.size() - first));
    const DecodedImages images = decode_image_files(part, model.image);
    const std::vector<float> all_logits = model.classifier->logits(images.pixels);
    std::vector<std::vector<Cell>> rows;
    for (std::size_t index = 0; index < part.size(); ++index) {
      const auto logits = std::span(all_logits).subspan(index * classes, classes);
      const bool finite = std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); });
      const std::string& failure = images.failures[index];
      if (finite && failure.empty()) {
        rows.push_back(format.row(part[index], logits));
        continue;
      }
      ++skipped;
      reporter.note(fmt::format("skipped {}: {}", part[index].string(),
                                failure.empty() ? "the network overflows on it" : failure));
    }
    table.add(std::move(rows));
  }
  table.finish();
  if (skipped > 0) throw BadInput(fmt::format("skipped {} of {} files", skipped, files.size()));
}

void refuse_swapped_arguments(const Arguments& arguments) {
  const fs::path first = arguments.text("DIR");
  const fs::path last = arguments.list("INPUT").back();
  const bool names_a_model =
      fs::is_directory(first) || first.extension() == ".safetensors" || first.extension() == ".onnx";
  if (names_a_model || !fs::exists(last / "model.safetensors")) return;
  throw BadInput(fmt::format("the run comes first: `brood predict {} {}`", last.string(), first.string()));
}

void run(const Arguments& arguments) {
  refuse_swapped_arguments(arguments);
  const std::string kind = model_kind(given_model_path(arguments));
  if (kind == "network") return predict_images(arguments);
  if (kind == "svm") return predict_tables(given_model_path(arguments), arguments);
  throw BadInput(fmt::format("{}: this brood knows no model of kind '{}'", arguments.text("DIR"), kind));
}

}  // namespace

Command predict_command() {
  return {"predict",
          "Label images or a table's rows with a trained model, as CSV",
          "brood predict runs/pets new-photos/ rex.jpg > labels.csv\n"
          "brood predict runs/pets rex.jpg --probabilities --json\n"
          "brood predict runs/penguins new.csv",
          {model_option(),
           {"INPUT...", "", "image files, and folders to search for them; or tables", true},
           {"--probabilities", "", "add a column with each class's probability"},
           {"--logits", "", "add a column with each class's logit"},
           {"--batch", "N", "the most images in memory at once", false, "256"},
           {"--decimal", "MARK", "of a table: auto, point or comma", false, "auto"},
           {"--features", "FILE", "also write a table's encoded rows here, in LIBSVM's format [none]"},
           one_device_option()},
          run};
}

}  // namespace brood
