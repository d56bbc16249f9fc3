#include "ga/replay/search.h"

#include <fmt/format.h>

#include <algorithm>

#include "ga/genetic/allowance.h"
#include "ga/network/plan.h"
#include "ga/settings/values.h"
#include "ga/store/sitting.h"
#include "ga/store/stored_data.h"

namespace brood {
namespace {

bool steers_search(const Setting& setting) {
  constexpr std::array<std::string_view, 5> others{"preset", "seed", "population", "initial-length",
                                                   "start-from"};
  if (setting.name == "finalists" || setting.name == "search-share") return false;
  return setting.topic == Topic::evolution || std::ranges::count(others, setting.name) > 0;
}

ReplayResult finish(const ReplayTable& table, RunStore& store, Reporter& reporter, Stopwatch stopwatch) {
  const std::string conditions = "replay";
  RunClock clock(store, stopwatch);
  const Settings settings = parse_settings(store.settings());
  Allowance allowance(table.most_evaluations());
  Evolution evolution = settings.evolution;
  evolution.goes_on = [&](int /*generation*/) { return allowance.goes_on(); };
  const auto look_up = [&](const std::vector<std::string>& genomes, const OnScore& on_score) {
    for (const std::string& genome : std::set(genomes.begin(), genomes.end()))
      on_score(genome, table.score(genome));
  };
  const auto evaluate = [&](Population& newborn) {
    allowance.charge(newborn);
    store.add_newborn(conditions, newborn);
    score_or_look_up(newborn, store, conditions, look_up);
    if (newborn.front().generation == 0) require_a_success(newborn);
  };
  const Generation last = evolve(NetworkSpecies(settings.space, table.image, table.classes), evolution,
                                 evaluate, [&](const Generation& ended) { store.add_generation(ended); });
  if (allowance.spent() == table.most_evaluations())
    reporter.note("the search has evaluated a tenth of the table, which is as much as it may");
  ReplayResult result{last.best,
                      table.rank(last.best.score),
                      static_cast<int>(table.scores.size()),
                      allowance.spent(),
                      last.index + 1,
                      clock.seconds()};
  clock.charge("search");
  store.set_fact("rank", fmt::format("{} of {}", result.rank, result.genomes));
  store.commit();
  return result;
}

}  // namespace

SettingValues plan_replay(const ReplayTable& table, const SettingValues& given, std::optional<int> budget) {
  if (table.most_evaluations() == 0)
    throw BadInput("a search may evaluate a tenth of a replay table, and this one has under 10 genomes");
  SettingValues values = given;
  values.insert(table.space.begin(), table.space.end());
  for (const Setting& setting : search_settings().settings()) {
    if (steers_search(setting)) continue;
    // These have no effect, so they are the same whatever the preset.
    values.emplace(setting.name, setting.value_in(0));
    if (given.contains(std::string(setting.name))) {
      throw BadInput(fmt::format(
          "{}: a replay table has decided its space and its training, and has no race or final training; "
          "leave this out, or give the images as DATA",
          setting.name));
    }
  }
  if (!values.contains("generations") || values["generations"] == "auto")
    values["generations"] = std::to_string(max_generations);
  values = with_preset(values, "quick");
  suit_population(values, budget.value_or(table.most_evaluations()));
  if (values["initial-length"] == "auto") values["initial-length"] = table.space.at("initial-length");

  const Settings settings = parse_settings(values);
  const NetworkSpecies refuses_an_empty_space(settings.space, table.image, table.classes);
  require_room_for_founders(settings);
  for (const std::string& founder : settings.evolution.founders)
    at_place("start-from", [&] { table.score(founder); });
  return values;
}

ReplayResult start_replay(const NewRun& request, const Hardware& hardware, Reporter& reporter) {
  refuse_existing_run(request.folder);
  const ReplayTable table = read_replay_table(request.data);
  const SettingValues values = plan_replay(table, request.settings);
  RunStore store = RunStore::create(request.folder,
                                    common_facts("replay", request.data, fingerprint(table), request.settings,
                                                 request.device_names, hardware),
                                    values, {});
  return finish(table, store, reporter, request.started);
}

ReplayResult resume_replay(const Resumption& request, Reporter& reporter) {
  const Stopwatch stopwatch;
  RunStore store = RunStore::reopen(request.folder);
  const ReplayTable table = read_replay_table(data_path(store, request.data));
  accept_data(store, request.data, fingerprint(table));
  if (request.generations) extend(store, *request.generations);
  return finish(table, store, reporter, stopwatch);
}

}  // namespace brood
