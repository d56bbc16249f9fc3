#include "ga/replay/tabulation.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/files.h"
#include "ga/network/image_run.h"
#include "ga/network/plan.h"
#include "ga/network/population_trainer.h"
#include "ga/network/preparation.h"
#include "ga/replay/enumeration.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// Enough to keep every lane busy.
constexpr std::ptrdiff_t genomes_at_once = 256;

Population space_of(const Settings& settings, const DataSet& data) {
  Population all;
  for (std::string& genome : all_genomes(settings.space, data.training->shape, data.classes()))
    all.push_back({std::move(genome)});
  return all;
}

void train_all(Population& all, RunStore& store, const DataSet& data, const Hardware& hardware,
               RunClock& clock, Reporter& reporter) {
  std::filesystem::create_directories(store.checkpoint_folder());
  PopulationTrainer trainer(hardware, data, store.split(), parse_settings(store.settings()),
                            store.checkpoint_folder());
  store.add_newborn(trainer.conditions(), all);
  for (std::ptrdiff_t first = 0; first < std::ssize(all); first += genomes_at_once) {
    Population part(all.begin() + first, all.begin() + std::min(first + genomes_at_once, std::ssize(all)));
    const auto train = [&](const std::vector<std::string>& genomes, const OnScore& on_score) {
      const auto store_score = [&](const std::string& genome, const Score& score) {
        clock.charge("training");
        on_score(genome, score);
      };
      trainer.train(genomes, store_score, [&](double done) {
        reporter.progress("tabulating", (first + part.size() - (1 - done) * genomes.size()) / all.size());
      });
    };
    score_or_look_up(part, store, trainer.conditions(), train);
    std::ranges::move(part, all.begin() + first);
  }
  store.commit();
  std::filesystem::remove_all(store.checkpoint_folder());
}

ReplayTable table_of(const Population& all, RunStore& store, const DataSet& data) {
  ReplayTable table{store.fact("note"), data.training->shape, data.classes()};
  const SettingValues values = store.settings();
  for (const Setting& setting : search_settings().settings()) {
    const std::string name(setting.name);
    if (name == "initial-length" || std::ranges::count(space_setting_names, name) > 0)
      table.space[name] = values.at(name);
    if (name == "seed" || setting.topic == Topic::training || setting.topic == Topic::evaluation)
      table.training[name] = values.at(name);
  }
  table.training["device"] = store.fact("device_model");
  for (const Individual& one : all) table.scores[one.genome] = one.score;
  return table;
}

Tabulation finish(Population all, RunStore& store, const DataSet& data, const Hardware& hardware,
                  Reporter& reporter, Stopwatch stopwatch) {
  RunClock clock(store, stopwatch);
  reporter.note(fmt::format("the space has {} genomes", all.size()));
  train_all(all, store, data, hardware, clock, reporter);
  require_a_success(all);
  const std::filesystem::path file = store.folder() / run_files::replay_table;
  write_file_atomically(file, to_text(table_of(all, store, data)));
  store.set_fact("finished", "true");
  store.commit();
  return {file, static_cast<int>(all.size()),
          std::ranges::max(all, {}, [](const Individual& one) { return one.score.accuracy; }),
          store.seconds()};
}

}  // namespace

Tabulation start_tabulation(const NewTabulation& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  refuse_existing_run(request.folder);
  if (request.note.find_first_of("\r\n") != std::string::npos) throw BadInput("the note must be one line");
  const DataSet data = load_and_report(request.data, request.settings, hardware, reporter);
  SettingValues values = resolve_settings(request.settings, hardware.default_preset(), data);
  values = plan_search(values, problem_of(parse_settings(values), data, hardware));
  const Settings settings = parse_settings(values);
  Population all = space_of(settings, data);
  const Split split = split_for_evaluation(settings, data, reporter);

  Facts facts = image_facts("tabulate", request.data, data, request.settings, request.device_names, hardware);
  facts["note"] = request.note;
  RunStore store = RunStore::create(request.folder, facts, values, split);
  return finish(std::move(all), store, data, hardware, reporter, stopwatch);
}

Tabulation resume_tabulation(const Resumption& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  if (request.generations) throw BadInput("--generations extends a search, and this run is not one");
  RunStore store = RunStore::reopen(request.folder);
  const DataSet data = reload_images(store, request.data, hardware, reporter);
  return finish(space_of(parse_settings(store.settings()), data), store, data, hardware, reporter, stopwatch);
}

}  // namespace brood
