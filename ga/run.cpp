#include "ga/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/hash.h"
#include "engine/stopwatch.h"
#include "ga/deadline.h"
#include "ga/final_training.h"
#include "ga/preparation.h"
#include "ga/resident_data.h"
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

int count_trainings(RunStore& store) {
  const auto ran = [](const Individual& one) { return one.score.status != Status::too_large; };
  auto count = std::ranges::count_if(store.history(), ran);
  for (const Round& round : store.rounds()) count += std::ranges::count_if(round.entrants, ran);
  return static_cast<int>(count);
}

/// Takes a stored run from wherever it stands to its end. A new run is simply one with nothing done yet.
RunResult finish(RunStore& store, const DataSet& data, const Hardware& hardware, Reporter& reporter,
                 Stopwatch stopwatch) {
  const Settings settings = parse_settings(store.settings());
  RunClock clock(store, stopwatch);
  const RunContext run{settings, data, hardware, store, clock, reporter};
  const std::optional<FinalResult> stored = store.result();
  if (!stored) clock.charge("loading");
  fs::create_directories(store.checkpoint_folder());

  RunResult result{.model = store.model_path()};
  std::string genome = store.fact("genome");
  if (store.fact("kind") == "search") {
    const Individual winner = search_networks(run);
    genome = winner.genome;
    result.search = {winner.score.accuracy, count_trainings(store), store.generations_begun()};
  }
  if (stored && stored->genome == genome && fs::exists(result.model) && fs::exists(store.onnx_path())) {
    result.winner = *stored;
  } else {
    result.winner = train_final(genome, run);
    clock.charge("final training");
  }
  fs::remove_all(store.checkpoint_folder());
  result.seconds = store.seconds();
  return result;
}

}  // namespace

RunResult start_run(const NewRun& request, const Hardware& hardware, Reporter& reporter) {
  RunStore::refuse_existing(request.folder);
  const DataSet data = load_and_report(request.data, request.settings, hardware, reporter);
  SettingValues values = resolve_settings(request.settings, hardware.default_preset(), data);
  const Settings unplanned = parse_settings(values);

  // Whatever can be refused is refused now, while there is no run to clean up.
  Split split = split_stratified(data.training->labels, data.classes(), unplanned.final_split());
  const int test_images = data.test ? data.test->count() : 0;
  require_room(hardware.first(), data.training->shape, std::ssize(split.training) + test_images);
  if (request.genome) validate(*request.genome, data.training->shape);
  const Facts facts = facts_of(request, data, hardware);
  values = plan_run(values, problem_of(unplanned, data, hardware), test_images, request.genome,
                    hardware.first(), request.started, reporter);
  if (!request.genome) split = split_for_evaluation(parse_settings(values), data, reporter);

  const FolderLock lock(make_folder(request.folder));
  RunStore::create(request.folder, facts, values, split);
  RunStore store(request.folder);
  return finish(store, data, hardware, reporter, request.started);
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
  if (request.generations) {
    extend(store, *request.generations);
    // The budget was for the search as first asked for. Its work still sizes the final training.
    if (parse_settings(store.settings()).time_budget > 0) fs::remove(store.checkpoint_folder() / "final");
    store.set_setting("time-budget", "0");
    store.set_fact("search_cut", "");
  }
  if (!request.data.empty()) store.set_fact("data", path.string());

  adopt_rules(store, hardware);
  compare_platform(store, hardware, reporter);
  return finish(store, data, hardware, reporter, stopwatch);
}

}  // namespace brood
