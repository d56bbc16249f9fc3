#include "ga/svm/run.h"

#include <fmt/format.h>

#include <set>

#include "ga/store/sitting.h"
#include "ga/svm/cross_validator.h"
#include "ga/svm/final_model.h"
#include "ga/svm/inputs.h"
#include "ga/svm/nested_folds.h"
#include "ga/svm/search.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

/// Takes a stored run from wherever it stands to its end.
class Sitting {
 public:
  Sitting(RunStore& store, SvmInputs& inputs, Device& device, Reporter& reporter, Stopwatch stopwatch)
      : store_(store),
        inputs_(inputs),
        settings_(inputs.settings),
        data_(inputs.data),
        device_(device),
        reporter_(reporter),
        clock_(store, stopwatch) {}

  SvmResult finish() {
    if (const auto stored = stored_svm_result(store_); stored && store_.has_model()) return *stored;
    clock_.charge("loading");
    SvmResult result = search();
    store_.commit();
    TableModel model = train("training", inputs_.division.split.training, result.best);
    clock_.charge("final training");

    const auto [method, confusion] = estimate(model);
    if (!confusion.empty()) result.estimate = estimate_from(method, confusion);
    clock_.charge("estimate");

    if (settings_.refit && !inputs_.division.split.validation.empty())
      model = train("training on all rows", data_.rows, result.best);
    result.features = model.encoding.features();
    result.support_vectors = model.machine.vectors.rows();
    for (const EncodedColumn& column : model.encoding.columns) {
      if (column.role == ColumnRole::switched_off) result.switched_off.push_back(column.name);
    }
    write_svm_files(store_.model_path(), model);
    clock_.charge("final training");
    store_svm_result(store_, result, confusion);
    store_.commit();
    return result;
  }

 private:
  SvmResult search() {
    const SvmSpace space = stored_svm_space(store_);
    CrossValidator validator(device_, std::move(inputs_.problem.set), settings_, inputs_.problem.originals);
    std::set<svm::Setting> tried;
    const auto evaluate = [&](Population& newborn) {
      score(newborn, space, validator);
      for (const Individual& one : newborn) tried.insert(space.decode(one.genome));
    };
    const Generation last = search_svm(settings_, space, evaluate, [&](const Generation& generation) {
      store_.add_generation(generation);
      reporter_.progress("searching", (generation.index + 1.0) / planned_generations(settings_));
      reporter_.note(fmt::format("generation {} ({} to go): best {:.4f} at {}", generation.index,
                                 planned_generations(settings_) - generation.index - 1,
                                 generation.best.score.fitness.value(),
                                 kernel_text(space.decode(generation.best.genome))));
    });
    if (last.index + 1 < planned_generations(settings_))
      reporter_.note("stopping early: nothing new can be bred");

    SvmResult result{last.best.genome, space.decode(last.best.genome), last.best.score.status};
    const std::vector<Confusion> confusion = validator.validate(result.best).confusion;
    result.cv_accuracy = accuracy_of(confusion);
    result.cv_balanced_accuracy = balanced_accuracy(confusion);
    result.generations = last.index + 1;
    result.evaluations = static_cast<int>(tried.size());
    clock_.charge("search");
    return result;
  }

  void score(Population& newborn, const SvmSpace& space, CrossValidator& validator) {
    const std::string conditions = "cross-validation";  // nothing that decides a score changes within a run
    const int generation = newborn.front().generation;
    store_.add_newborn(conditions, newborn);
    const auto solve = [&](const std::vector<std::string>& genomes, const OnScore& on_score) {
      validator.score(genomes, space, settings_.balanced_fitness, on_score, [&](double done) {
        reporter_.progress("searching", (generation + done) / planned_generations(settings_));
      });
    };
    if (score_or_look_up(newborn, store_, conditions, solve)) clock_.charge("search");
    if (generation == 0) require_a_success(newborn);
  }

  TableModel train(std::string_view stage, std::span<const int> rows, const svm::Setting& setting) {
    TrainedModel trained =
        train_table_model(device_, data_, rows, inputs_.problem.encoding, setting, settings_,
                          [&](double done) { reporter_.progress(stage, done); });
    if (!trained.converged)
      reporter_.note(
          "training stopped at the iteration cap, so the model is not the optimum; see --iteration-cap");
    return std::move(trained.model);
  }

  /// The method and its confusion matrix, which is empty if no estimate is wanted.
  std::pair<std::string, std::vector<Confusion>> estimate(const TableModel& model) {
    if (settings_.outer_folds > 0)
      return {"nested folds", nested_confusion(inputs_, device_, store_, clock_, reporter_)};
    const LabelledTable& tested = inputs_.test ? *inputs_.test : data_;
    const std::vector<int>& rows = inputs_.test ? tested.rows : inputs_.division.tested;
    if (rows.empty()) return {};
    return {inputs_.test ? "test table" : "held-out rows",
            confusion_of(tested.labels_in(rows), predict_rows(model, tested.table, rows))};
  }

  RunStore& store_;
  SvmInputs& inputs_;
  const SvmSettings& settings_;
  const LabelledTable& data_;
  Device& device_;
  Reporter& reporter_;
  RunClock clock_;
};

/// Keeps the dynamic mutation rate and the grid as they were, so that the stored generations replay.
void extend_search(RunStore& store, int generations) {
  const SvmSettings settings = svm_settings().parse(store.settings());
  if (settings.algorithm == SvmAlgorithm::grid)
    throw BadInput("--generations cannot extend a grid; start a finer one");
  extend(store, generations, {{"dynamic-generations", std::to_string(settings.operators.dynamic_steps + 1)}});
}

}  // namespace

SvmResult start_svm_run(const NewSvmRun& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  refuse_existing_run(request.folder);
  const SettingValues values = resolve_svm_settings(request.settings);
  SvmInputs inputs(request.table, request.test, values, hardware.lanes);
  for (const std::string& line : inputs.summary) reporter.note(line);

  Facts facts = common_facts("svm", request.table, inputs.fingerprints(), request.settings,
                             request.device_names, hardware);
  facts.merge(svm_facts((inputs.test ? *inputs.test : inputs.data).classes.names, inputs.summary,
                        {inputs.settings.genes, inputs.problem.groups}));
  if (inputs.test) facts["test"] = fs::absolute(request.test).string();
  RunStore store = RunStore::create(request.folder, facts, values, inputs.division.split);
  return Sitting(store, inputs, hardware.first(), reporter, stopwatch).finish();
}

SvmResult resume_svm_run(const Resumption& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  RunStore store = RunStore::reopen(request.folder);
  const fs::path table = request.data.empty() ? fs::path(store.fact("data")) : fs::absolute(request.data);
  fs::path test = store.fact("test");
  if (!test.empty() && !fs::exists(test)) test = table.parent_path() / test.filename();
  SvmInputs inputs(table, test, store.settings(), hardware.lanes);
  if (inputs.fingerprints() != store.fact("fingerprint")) {
    throw BadInput(fmt::format(
        "{}{} has changed since this run began; name the original with --data, or start a new run",
        table.string(), test.empty() ? "" : " or " + test.string()));
  }
  if (request.generations) {
    extend_search(store, *request.generations);
    inputs.settings.evolution.generations = *request.generations;
  }
  if (!request.data.empty()) store.set_fact("data", table.string());
  compare_platform(store, hardware, reporter);
  return Sitting(store, inputs, hardware.first(), reporter, stopwatch).finish();
}

}  // namespace brood
