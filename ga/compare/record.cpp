#include "ga/compare/record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "ga/network/settings.h"
#include "ga/settings/values.h"
#include "ga/svm/settings.h"

namespace brood {
namespace {

constexpr int max_int = std::numeric_limits<int>::max();

std::string contender_key(std::size_t contender, std::string_view name) {
  return fmt::format("variant.{}.{}", contender, name);
}

std::string trial_key(std::size_t replication, std::size_t contender, std::string_view name) {
  return fmt::format("trial.{}.{}.{}", replication, contender, name);
}

std::vector<std::string> lines_of(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string_view> lines = split_text(text, "\n");
  return {lines.begin(), lines.end()};
}

std::string to_text(const std::vector<Standing>& standings) {
  std::string text;
  for (const Standing& standing : standings) {
    text += fmt::format("{}{} {}", text.empty() ? "" : "\n", standing.evaluations, standing.best);
    if (standing.population_best) text += fmt::format(" {}", *standing.population_best);
  }
  return text;
}

std::vector<Standing> parse_standings(const std::string& text) {
  std::vector<Standing> standings;
  for (const std::string_view line : split_text(text, "\n")) {
    const std::vector<std::string_view> words = split_text(line, " ");
    standings.push_back({parse_int(words[0], 0, max_int), parse_real(words.at(1), 0, 1)});
    if (words.size() > 2) standings.back().population_best = parse_real(words[2], 0, 1);
  }
  return standings;
}

}  // namespace

const SettingList& settings_compared_by(std::string_view kind) {
  if (kind == svm_comparison) return svm_settings();
  return search_settings();
}

SettingValues scoring_settings(const SettingValues& values, std::string_view kind) {
  SettingValues scoring = values;
  for (const char* name : {"preset", "refit", "final-cutout", "checkpoint-seconds", "memory"})
    scoring.erase(name);
  for (const Setting& setting : settings_compared_by(kind).settings()) {
    // The search's share sizes the final training, by which a network's fitness is weighed.
    if ((setting.topic == Topic::space || setting.topic == Topic::evolution) &&
        setting.name != "search-share")
      scoring.erase(std::string(setting.name));
  }
  return scoring;
}

std::uint64_t Contender::seed(int replication) const {
  // 48 bits are 15 digits, which a spreadsheet keeps.
  return RandomStream(parse_seed(settings.at("seed")), "replication", replication).bits() >> 16U;
}

Facts comparison_facts(const Comparison& comparison) {
  Facts facts{{"varied", fmt::to_string(fmt::join(comparison.variation.varied, "\n"))},
              {"named", fmt::to_string(fmt::join(comparison.variation.named, "\n"))},
              {"replications", std::to_string(comparison.replications)},
              {"budget", std::to_string(comparison.budget)},
              {"replications_ended", "0"},
              {"evaluations", "0"}};
  for (std::size_t index = 0; index < comparison.contenders.size(); ++index) {
    const Contender& contender = comparison.contenders[index];
    facts[contender_key(index, "most_generations")] = std::to_string(contender.generations);
    for (const auto& [name, value] : contender.settings) facts[contender_key(index, name)] = value;
  }
  return facts;
}

void store_trials(RunStore& store, const Comparison& comparison, int first_replication) {
  store.together([&] {
    for (std::size_t replication = first_replication; replication < comparison.trials.size(); ++replication) {
      for (std::size_t contender = 0; contender < comparison.contenders.size(); ++contender) {
        const Trial& trial = comparison.trials[replication][contender];
        store.set_fact(trial_key(replication, contender, "generations"), to_text(trial.generations));
        store.set_fact(trial_key(replication, contender, "improvements"), to_text(trial.improvements));
      }
    }
    store.set_fact("replications_ended", std::to_string(comparison.trials.size()));
    store.set_fact("evaluations", std::to_string(comparison.evaluations));
  });
}

Comparison stored_comparison(RunStore& store) {
  const auto number = [&](const std::string& name) { return parse_int(store.fact(name), 0, max_int); };
  Comparison comparison{store.fact("kind"), {lines_of(store.fact("varied")), lines_of(store.fact("named"))}};
  if (!is_comparison(comparison.kind))
    throw BadInput(fmt::format("{} holds a run that is not a comparison", store.folder().string()));
  comparison.replications = number("replications");
  comparison.budget = number("budget");
  comparison.evaluations = parse_count(store.fact("evaluations"), 0, std::int64_t{max_int} * max_int);
  for (Variant& variant : variants_of(comparison.variation, settings_compared_by(comparison.kind))) {
    const std::size_t index = comparison.contenders.size();
    Contender contender{std::move(variant), store.settings(),
                        number(contender_key(index, "most_generations"))};
    for (auto& [name, value] : contender.settings) value = store.fact(contender_key(index, name));
    comparison.contenders.push_back(std::move(contender));
  }
  comparison.trials.resize(number("replications_ended"));
  for (std::size_t replication = 0; replication < comparison.trials.size(); ++replication) {
    for (std::size_t contender = 0; contender < comparison.contenders.size(); ++contender) {
      comparison.trials[replication].push_back(
          {parse_standings(store.fact(trial_key(replication, contender, "generations"))),
           parse_standings(store.fact(trial_key(replication, contender, "improvements")))});
    }
  }
  return comparison;
}

}  // namespace brood
