#include "ga/svm/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/hash.h"
#include "engine/table/folds.h"
#include "ga/sitting.h"
#include "ga/svm/cross_validator.h"
#include "ga/svm/final_model.h"
#include "ga/svm/search.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

/// All that follows from the files and the settings. Whatever can be refused is refused in making it.
struct Inputs {
  Inputs(const fs::path& table, const fs::path& test_table, const SettingValues& values,
         const Hardware& hardware)
      : settings(svm_settings().parse(values)), data(read_training_table(table, settings)) {
    settings.solver.threads = hardware.lanes;
    if (!test_table.empty() && settings.outer_folds > 0)
      throw BadInput("--test and --outer-folds are two ways to the same estimate; give one");
    originals = find_row_originals(data, settings);
    const bool holds_out = test_table.empty() && settings.outer_folds == 0;
    split = hold_out(data, originals, holds_out ? settings.holdout : 0, settings.seed);
    for (const int row : split.validation) {
      const auto index = std::ranges::lower_bound(data.rows, row) - data.rows.begin();
      if (originals[index] == index) held_out_originals.push_back(row);
    }

    encoding = fit_encoding(data.table, data.label, split.training, settings.encoding);
    summary = summarise(data, encoding, settings);
    set = training_set(data, split.training, encoding, settings.weights);
    if (const int copies = static_cast<int>(data.rows.size()) - count_originals(); copies > 0)
      summary.push_back(
          fmt::format("copies of other rows: {}; they stay with their originals in every split", copies));
    if (!split.validation.empty())
      summary.push_back(
          fmt::format("{} rows are held out from the search, for the estimate", split.validation.size()));
    if (!test_table.empty()) read_test(test_table);
  }

  int count_originals() const {
    return static_cast<int>(std::set(originals.begin(), originals.end()).size());
  }

  void read_test(const fs::path& path) {
    test = read_test_table(path, data, encoding, settings);
    std::vector<std::string> notes{fmt::format("{} rows with a label", test->rows.size())};
    encode(encoding, test->table, test->rows, &notes);
    const std::vector others(test->classes.names.begin() + data.classes.size(), test->classes.names.end());
    if (!others.empty())
      notes.push_back("classes that training lacks, which count as mistakes: " + listed(others));
    for (const std::string& note : notes) summary.push_back("test table: " + note);
  }

  std::string fingerprints() const {
    return fmt::format("{:016x}-{:016x}", fingerprint(data.table), test ? fingerprint(test->table) : 0);
  }

  SvmSettings settings;
  LabelledTable data;
  std::optional<LabelledTable> test;
  std::vector<int> originals;  ///< of `data.rows`
  Split split;
  std::vector<int> held_out_originals;
  Encoding encoding;     ///< of the rows that the search sees
  svm::TrainingSet set;  ///< likewise
  std::vector<std::string> summary;
};

/// Takes a stored run from wherever it stands to its end.
class Sitting {
 public:
  Sitting(RunStore& store, Inputs& inputs, Device& device, Reporter& reporter, Stopwatch stopwatch)
      : store_(store),
        inputs_(inputs),
        settings_(inputs.settings),
        data_(inputs.data),
        device_(device),
        reporter_(reporter),
        clock_(store, stopwatch) {}

  SvmResult finish() {
    if (const auto stored = stored_svm_result(store_); stored && fs::exists(store_.model_path()))
      return *stored;
    clock_.charge("loading");
    SvmResult result = search();
    const auto train = [&](std::span<const int> rows) {
      return train_table_model(device_, data_, rows, inputs_.encoding, result.best, settings_, reporter_);
    };
    TableModel model = train(inputs_.split.training);
    clock_.charge("final training");

    const auto [method, confusion] = estimate(model);
    if (!confusion.empty()) result.estimate = estimate_from(method, confusion);
    clock_.charge("estimate");

    if (settings_.refit && !inputs_.split.validation.empty()) model = train(data_.rows);
    result.features = model.encoding.features();
    result.support_vectors = model.machine.vectors.rows();
    for (const EncodedColumn& column : model.encoding.columns) {
      if (column.role == ColumnRole::switched_off) result.switched_off.push_back(column.name);
    }
    write_svm_files(store_.model_path(), model);
    clock_.charge("final training");
    store_svm_result(store_, result, confusion);
    return result;
  }

 private:
  SvmResult search() {
    const SvmSpace space = stored_svm_space(store_);
    CrossValidator validator(device_, std::move(inputs_.set), settings_,
                             data_.originals_in(inputs_.split.training, inputs_.encoding));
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

  /// The method and its confusion matrix, which is empty if no estimate is wanted.
  std::pair<std::string, std::vector<Confusion>> estimate(const TableModel& model) {
    if (settings_.outer_folds > 0) return {"nested folds", nested_confusion()};
    const LabelledTable& tested = inputs_.test ? *inputs_.test : data_;
    const std::vector<int>& rows = inputs_.test ? tested.rows : inputs_.held_out_originals;
    if (rows.empty()) return {};
    return {inputs_.test ? "test table" : "held-out rows",
            confusion_of(tested.labels_in(rows), predict_rows(model, tested.table, rows))};
  }

  std::vector<Confusion> nested_confusion() {
    const int count = std::min(settings_.outer_folds, inputs_.count_originals());
    const std::vector<int> folds = stratified_folds(data_.labels_in(data_.rows), count,
                                                    hash_text("outer", settings_.seed), inputs_.originals);
    std::vector<int> labels;
    std::vector<int> predictions;
    for (int fold = 0; fold < count; ++fold) {
      Split outer;
      for (int index = 0; index < std::ssize(folds); ++index) {
        if (folds[index] != fold) outer.training.push_back(data_.rows[index]);
        if (folds[index] == fold && inputs_.originals[index] == index)
          outer.validation.push_back(data_.rows[index]);
      }
      if (!stored_outer_fold(store_, fold)) {
        store_outer_fold(
            store_, fold,
            predict_rows(search_again(outer.training, fold, count), data_.table, outer.validation));
        clock_.charge("estimate");
      }
      std::ranges::copy(data_.labels_in(outer.validation), std::back_inserter(labels));
      std::ranges::copy(stored_outer_fold(store_, fold).value(), std::back_inserter(predictions));
    }
    return confusion_of(labels, predictions);
  }

  /// The whole procedure on some of the rows, from the encoding to the trained model.
  TableModel search_again(std::span<const int> rows, int fold, int folds) {
    const Encoding encoding = fit_encoding(data_.table, data_.label, rows, settings_.encoding);
    svm::TrainingSet set = training_set(data_, rows, encoding, settings_.weights);
    const SvmSpace space(settings_.genes, feature_groups(encoding, set.features));
    std::optional<CrossValidator> validator(std::in_place, device_, std::move(set), settings_,
                                            data_.originals_in(rows, encoding));
    const Generation last = search_svm(
        settings_, space,
        [&](Population& newborn) { validator->score(newborn, space, settings_.balanced_fitness); },
        [&](const Generation& generation) {
          reporter_.progress("estimating",
                             (fold + (generation.index + 1.0) / planned_generations(settings_)) / folds);
        });
    validator.reset();  // its memory is needed for training
    Reporter silent;
    return train_table_model(device_, data_, rows, encoding, space.decode(last.best.genome), settings_,
                             silent);
  }

  RunStore& store_;
  Inputs& inputs_;
  const SvmSettings& settings_;
  const LabelledTable& data_;
  Device& device_;
  Reporter& reporter_;
  RunClock clock_;
};

/// Commits as the work reports on itself, a few times a second. A commit for each evaluation would take a
/// small table's search many times as long as its solves.
class CommittingReporter final : public Reporter {
 public:
  CommittingReporter(Reporter& reporter, std::function<void()> commit)
      : reporter_(reporter), commit_(std::move(commit)) {}

  void note(std::string_view line) override { reporter_.note(line); }
  void progress(std::string_view stage, double done) override {
    reporter_.progress(stage, done);
    if (since_commit_.seconds() < 0.25) return;
    commit_();
    since_commit_ = {};
  }

 private:
  Reporter& reporter_;
  std::function<void()> commit_;
  Stopwatch since_commit_;
};

SvmResult sit(RunStore& store, Inputs& inputs, Device& device, Reporter& reporter, Stopwatch stopwatch) {
  SvmResult result;
  store.in_batches([&](const std::function<void()>& commit) {
    CommittingReporter committing(reporter, commit);
    result = Sitting(store, inputs, device, committing, stopwatch).finish();
  });
  return result;
}

/// Keeps the dynamic mutation rate and the grid as they were, so that the stored generations replay.
void extend_search(RunStore& store, int generations) {
  const SvmSettings settings = svm_settings().parse(store.settings());
  if (settings.algorithm == SvmAlgorithm::grid)
    throw BadInput("--generations cannot extend a grid; start a finer one");
  store.set_setting("dynamic-generations", std::to_string(settings.operators.dynamic_steps + 1));
  extend(store, generations);
}

}  // namespace

SvmResult start_svm_run(const NewSvmRun& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  RunStore::refuse_existing(request.folder);
  const SettingValues values = resolve_svm_settings(request.settings);
  Inputs inputs(request.table, request.test, values, hardware);
  for (const std::string& line : inputs.summary) reporter.note(line);

  Facts facts = common_facts("svm", request.table, inputs.fingerprints(), request.settings,
                             request.device_names, hardware);
  facts.merge(svm_facts((inputs.test ? *inputs.test : inputs.data).classes.names, inputs.summary,
                        {inputs.settings.genes, feature_groups(inputs.encoding, inputs.set.features)}));
  if (inputs.test) facts["test"] = fs::absolute(request.test).string();
  const FolderLock lock(make_folder(request.folder));
  RunStore::create(request.folder, facts, values, inputs.split);
  RunStore store(request.folder);
  return sit(store, inputs, hardware.first(), reporter, stopwatch);
}

SvmResult resume_svm_run(const Resumption& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  const FolderLock lock(request.folder);
  RunStore store(request.folder);
  const fs::path table = request.data.empty() ? fs::path(store.fact("data")) : fs::absolute(request.data);
  fs::path test = store.fact("test");
  if (!test.empty() && !fs::exists(test)) test = table.parent_path() / test.filename();
  Inputs inputs(table, test, store.settings(), hardware);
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
  return sit(store, inputs, hardware.first(), reporter, stopwatch);
}

}  // namespace brood
