#include "ga/store/sitting.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ga/version.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view given_prefix = "given.";

/// What a run's rounding depends on, besides its rules.
Facts platform_of(const Hardware& hardware) {
  const DeviceInfo info = hardware.first().info();
  Facts facts{{"device_model", info.name}, {"version.brood", std::string(version())}};
  for (const auto& [library, number] : info.versions) facts["version." + library] = number;
  return facts;
}

}  // namespace

Facts common_facts(std::string kind, const fs::path& data, std::string fingerprint,
                   const SettingValues& given, std::string device_names, const Hardware& hardware) {
  Facts facts{{"kind", std::move(kind)},
              {"data", fs::absolute(data).string()},
              {"fingerprint", std::move(fingerprint)},
              {"device", std::move(device_names)}};
  for (const auto& [name, text] : given) facts[std::string(given_prefix) + name] = text;
  facts.merge(platform_of(hardware));
  return facts;
}

SettingValues settings_given_to(RunStore& store) {
  SettingValues given;
  for (const auto& [name, resolved] : store.settings()) {
    const std::string text = store.fact(std::string(given_prefix) + name);
    if (!text.empty()) given[name] = text;
  }
  return given;
}

void compare_platform(RunStore& store, const Hardware& hardware, Reporter& reporter) {
  for (const auto& [name, value] : platform_of(hardware)) {
    if (store.fact(name) == value) continue;
    reporter.note(fmt::format(
        "this run began with {} {}, not {}, so from here its rounding may differ from an uninterrupted one's",
        name, store.fact(name), value));
    break;
  }
}

void extend(RunStore& store, int generations, const SettingValues& other) {
  if (store.fact("kind") == "train")
    throw BadInput("--generations extends a search, and this run is not one");
  if (generations < store.generations_begun()) {
    throw BadInput(fmt::format("--generations is the new total, and this search has already begun {}",
                               store.generations_begun()));
  }
  // A longer search may overwrite the model, so one that the user replaced is refused now.
  if (store.settings().at("generations") != std::to_string(generations)) store.has_model();
  store.together([&] {
    for (const auto& [name, value] : other) store.set_setting(name, value);
    store.set_setting("generations", std::to_string(generations));
    store.set_fact("extended", "true");
    store.set_fact(std::string(given_prefix) + "generations", std::to_string(generations));
  });
  store.commit();
}

void RunClock::charge(const std::string& phase) {
  const double now = sitting_.seconds();
  store_.add_seconds(phase, now - std::exchange(charged_, now));
}

void RunClock::write_off() {
  const double now = sitting_.seconds();
  earlier_ -= now - std::exchange(charged_, now);
}

bool score_or_look_up(Population& population, RunStore& store, const std::string& conditions,
                      const ScoreGenomes& score) {
  std::vector<std::string> unscored;
  for (const Individual& one : population) {
    if (!store.find_score(conditions, one.genome)) unscored.push_back(one.genome);
  }
  if (!unscored.empty()) {
    score(unscored, [&](const std::string& genome, const Score& result) {
      store.add_score(conditions, genome, result);
    });
  }
  for (Individual& one : population) one.score = store.find_score(conditions, one.genome).value();
  return !unscored.empty();
}

void require_a_success(const Population& population) {
  if (std::ranges::any_of(population, [](const Individual& one) { return one.score.fitness.has_value(); }))
    return;
  const Individual& first = population.front();
  throw std::runtime_error(fmt::format("every genome failed; the first, {}, has status {}: {}", first.genome,
                                       to_string(first.score.status), first.score.cause));
}

}  // namespace brood
