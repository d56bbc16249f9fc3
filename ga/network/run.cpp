#include "ga/network/run.h"

#include <algorithm>

#include "engine/stopwatch.h"
#include "ga/network/deadline.h"
#include "ga/network/final_training.h"
#include "ga/network/image_run.h"
#include "ga/network/preparation.h"
#include "ga/network/resident_data.h"
#include "ga/store/sitting.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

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
  store.commit();
  result.winner =
      stored && stored->genome == genome && store.has_model() ? *stored : train_final(genome, run);
  fs::remove_all(store.checkpoint_folder());
  result.seconds = store.seconds();
  return result;
}

}  // namespace

RunResult start_run(const NewRun& request, const Hardware& hardware, Reporter& reporter) {
  refuse_existing_run(request.folder);
  const DataSet data = load_and_report(request.data, request.settings, hardware, reporter);
  SettingValues values = resolve_settings(request.settings, hardware.default_preset(), data);
  const Settings unplanned = parse_settings(values);

  // Whatever can be refused is refused now, while there is no run to clean up.
  Split split = split_stratified(data.training->labels, data.classes(), unplanned.final_split());
  const int test_images = data.test ? data.test->count() : 0;
  require_room(hardware.first(), data.training->shape, std::ssize(split.training) + test_images);
  if (request.genome) validate(*request.genome, data.training->shape);
  Facts facts = image_facts(request.genome ? "train" : "search", request.data, data, request.settings,
                            request.device_names, hardware);
  if (request.genome) facts["genome"] = to_string(*request.genome);
  values = plan_run(values, problem_of(unplanned, data, hardware), test_images, request.genome,
                    hardware.first(), request.started, reporter);
  if (!request.genome) split = split_for_evaluation(parse_settings(values), data, reporter);

  RunStore store = RunStore::create(request.folder, facts, values, split);
  return finish(store, data, hardware, reporter, request.started);
}

RunResult resume_run(const Resumption& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  RunStore store = RunStore::reopen(request.folder);
  const DataSet data = reload_images(store, request.data, hardware, reporter);
  // The budget was for the search as first asked for. Its work still sizes the final training.
  if (request.generations) extend(store, *request.generations, {{"time-budget", "0"}});
  return finish(store, data, hardware, reporter, stopwatch);
}

}  // namespace brood
