#include "apps/input/options.h"
#include "apps/output/progress.h"
#include "apps/output/svm_output.h"
#include "ga/svm/cross_validator.h"
#include "ga/svm/setting_list.h"
#include "ga/svm/summary.h"

namespace brood {
namespace {

Result cross_validate_list(const Arguments& arguments, const SettingValues& given) {
  const Stopwatch stopwatch;
  ConsoleReporter reporter;
  SvmSettings settings = svm_settings().parse(resolve_svm_settings(given));
  const std::vector<svm::Setting> list = read_svm_setting_list(arguments.text("--settings"), reporter);
  const LabelledTable data = read_training_table(arguments.text("TABLE"), settings);
  const Encoding encoding = fit_encoding(data.table, data.label, data.rows, settings.encoding);
  for (const std::string& line : summarise(data, encoding, settings)) reporter.note(line);

  const Hardware hardware = given_hardware(arguments);
  settings.solver.threads = hardware.lanes;
  CrossValidator validator(hardware.first(), training_set(data, data.rows, encoding, settings.weights),
                           settings, data.originals_in(data.rows, encoding));
  Table results{setting_columns(), std::vector<std::vector<Cell>>(list.size())};
  results.columns.insert(results.columns.end(),
                         {"status", "cv_accuracy", "cv_balanced_accuracy", "iterations"});
  const auto record = [&](int index, const CrossValidation& validation) {
    const Score score = score_of(validation, true);
    std::vector<Cell>& row = results.rows[index] = setting_cells(list[index]);
    row.insert(row.end(), {to_string(score.status), score.accuracy, score.fitness, score.flops});
  };
  validator.validate(list, record, [&](double done) { reporter.progress("cross-validating", done); });
  return {{"results", results}, {"seconds", stopwatch.seconds()}};
}

void run(const Arguments& arguments) {
  if (arguments.has("--out") == arguments.has("--settings"))
    throw BadInput(
        "give either --out DIR, to search, or --settings FILE, to cross-validate the settings in it");
  const SettingValues given = given_settings(arguments, svm_settings());
  if (arguments.has("--settings")) {
    if (arguments.has("--test")) throw BadInput("--test is for the winner of a search; give it with --out");
    return print(cross_validate_list(arguments, given), arguments);
  }
  const NewSvmRun request{.folder = arguments.text("--out"),
                          .table = arguments.text("TABLE"),
                          .test = arguments.has("--test") ? arguments.text("--test") : "",
                          .settings = given,
                          .device_names = arguments.text("--device")};
  const Hardware hardware = given_hardware(arguments);
  report_svm_run(arguments, request.folder,
                 [&](Reporter& reporter) { return start_svm_run(request, hardware, reporter); });
}

}  // namespace

Command svm_command() {
  return {"svm", "Tune and train a support vector machine for a table",
          "brood svm penguins.csv --label species --out runs/penguins",
          with_settings(
              {{"TABLE", "", "a CSV, TSV, ARFF or LIBSVM file", true},
               {"--out", "DIR", out_option().help + " [none]"},
               {"--settings", "FILE",
                "instead of searching, cross-validate each row of this CSV: C,gamma,p,degree,r [none]"},
               {"--test", "TABLE", "for the honest estimate, instead of held-out rows [none]"},
               device_option(),
               {"--lanes", "N", "threads on a CPU [all]"}},
              {Topic::general, Topic::space, Topic::evolution, Topic::evaluation, Topic::final_training},
              svm_settings()),
          run};
}

}  // namespace brood
