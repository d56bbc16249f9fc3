#include "ga/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/hash.h"
#include "engine/stopwatch.h"
#include "ga/final_training.h"
#include "ga/population_trainer.h"
#include "ga/preparation.h"
#include "ga/sitting.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

std::string data_fingerprint(const DataSet& data) {
  const std::string names = fmt::format("{}", fmt::join(data.class_names, "\n"));
  return fmt::format("{}-{}-{:016x}", fingerprint(*data.training),
                     data.test ? fingerprint(*data.test) : "none", hash_text(names));
}

Facts facts_of(const NewRun& request, const DataSet& data, const Hardware& hardware) {
  Facts facts = common_facts(request.genome ? "train" : "search", request.data, data_fingerprint(data),
                             request.settings, request.device_names, hardware);
  const ImageShape image = data.training->shape;
  facts["image"] = fmt::format("{}x{}x{}", image.channels, image.height, image.width);
  facts["classes"] =
      nlohmann::json(data.class_names).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  facts["audit"] = to_json(data.audit);
  facts["rules"] = share_rules(hardware);
  if (request.genome) facts["genome"] = to_string(*request.genome);
  return facts;
}

/// Adopts the run's rules for this model of device, storing them if it is new to the run.
void adopt_rules(RunStore& store, const Hardware& hardware) {
  const std::string model = hardware.first().info().name;
  const std::string key = model == store.fact("device_model") ? "rules" : "rules." + model;
  const std::string stored = store.fact(key);
  const std::string rules = share_rules(hardware, stored);
  if (rules != stored) store.set_fact(key, rules);
}

/// Takes a stored run from wherever it stands to its end. A new run is simply one with nothing done yet.
class Sitting {
 public:
  Sitting(RunStore& store, const DataSet& data, const Hardware& hardware, Reporter& reporter,
          Stopwatch stopwatch)
      : store_(store),
        data_(data),
        hardware_(hardware),
        reporter_(reporter),
        settings_(parse_settings(store.settings())),
        clock_(store, stopwatch) {}

  RunResult finish() {
    fs::create_directories(store_.checkpoint_folder());
    if (!store_.result()) clock_.charge("loading");
    RunResult result{.model = store_.model_path()};
    std::string genome = store_.fact("genome");
    if (store_.fact("kind") == "search") {
      const Generation last = search();
      genome = last.best.genome;
      const auto ran = [](const Individual& one) { return one.score.status != Status::too_large; };
      result.search = {last.best.score.fitness.value(),
                       static_cast<int>(std::ranges::count_if(store_.history(), ran)), last.index + 1};
    }
    if (const auto stored = store_.result();
        stored && stored->genome == genome && fs::exists(result.model) && fs::exists(store_.onnx_path())) {
      result.winner = *stored;
    } else {
      result.winner = train_final(genome, settings_, data_, hardware_.first(), store_, reporter_);
      clock_.charge("final training");
    }
    fs::remove_all(store_.checkpoint_folder());
    result.seconds = store_.seconds();
    return result;
  }

 private:
  Generation search() {
    const NetworkSpecies species(settings_.space, data_.training->shape, data_.classes());
    PopulationTrainer trainer(hardware_, data_, store_.split(), settings_, store_.checkpoint_folder());
    Generation last = evolve(
        species, settings_.evolution, [&](Population& newborn) { evaluate(newborn, trainer); },
        [&](const Generation& generation) { observe(generation); });
    if (last.index + 1 < settings_.evolution.generations)
      reporter_.note("stopping early: nothing new can be bred");
    return last;
  }

  /// Trains only the genomes whose score is not stored yet, and commits each as it ends.
  void evaluate(Population& newborn, PopulationTrainer& trainer) {
    const std::string& conditions = trainer.conditions();
    const int generation = newborn.front().generation;
    store_.add_newborn(conditions, newborn);
    const auto train = [&](const std::vector<std::string>& genomes, const OnScore& on_score) {
      trainer.train(genomes, on_score, [&](double done) {
        reporter_.progress("searching", (generation + done) / settings_.evolution.generations);
      });
    };
    if (score_or_look_up(newborn, store_, conditions, train)) clock_.charge("search");
    if (generation == 0) require_a_success(newborn);
    failures_ = std::ranges::count_if(newborn, [](const Individual& one) { return !one.score.fitness; });
  }

  void observe(const Generation& generation) {
    store_.add_generation(generation);
    const Individual& best = generation.best;
    reporter_.note(fmt::format("generation {} ({} to go): best {:.4f} {}{}", generation.index,
                               settings_.evolution.generations - generation.index - 1,
                               best.score.fitness.value(), best.genome,
                               failures_ > 0 ? fmt::format("; {} failed", failures_) : ""));
  }

  RunStore& store_;
  const DataSet& data_;
  const Hardware& hardware_;
  Reporter& reporter_;
  Settings settings_;
  RunClock clock_;
  std::int64_t failures_ = 0;
};

}  // namespace

RunResult start_run(const NewRun& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  RunStore::refuse_existing(request.folder);
  const DataSet data = load_and_report(request.data, request.settings, hardware, reporter);
  const SettingValues values = resolve_settings(request.settings, hardware.default_preset(), data);
  const Settings settings = parse_settings(values);

  // Whatever can be refused is refused now, while there is no run to clean up.
  Split split = split_stratified(data.training->labels, data.classes(), settings.final_split());
  require_room(hardware.first(), data.training->shape,
               std::ssize(split.training) + (data.test ? data.test->count() : 0));
  if (request.genome) {
    validate(*request.genome, data.training->shape);
  } else {
    const NetworkSpecies species(settings.space, data.training->shape, data.classes());
    split = split_for_evaluation(settings, data, reporter);
  }

  const Facts facts = facts_of(request, data, hardware);
  const FolderLock lock(make_folder(request.folder));
  RunStore::create(request.folder, facts, values, split);
  RunStore store(request.folder);
  return Sitting(store, data, hardware, reporter, stopwatch).finish();
}

RunResult resume_run(const Resumption& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  const FolderLock lock(request.folder);
  RunStore store(request.folder);
  const fs::path path = request.data.empty() ? fs::path(store.fact("data")) : fs::absolute(request.data);
  const DataSet data = load_and_report(path, store.settings(), hardware, reporter);
  if (data_fingerprint(data) != store.fact("fingerprint")) {
    throw BadInput(
        fmt::format("the data in {} has changed since this run began; name the original with --data, "
                    "or start a new run",
                    path.string()));
  }
  if (request.generations) extend(store, *request.generations);
  if (!request.data.empty()) store.set_fact("data", path.string());

  adopt_rules(store, hardware);
  compare_platform(store, hardware, reporter);
  return Sitting(store, data, hardware, reporter, stopwatch).finish();
}

}  // namespace brood
