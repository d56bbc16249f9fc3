#include "ga/compare/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "ga/compare/replications.h"
#include "ga/replay/table.h"
#include "ga/settings/values.h"
#include "ga/store/stored_data.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Subject> subject_of(const std::string& kind, const fs::path& data, std::optional<int> budget,
                                    const Hardware& hardware, Reporter& reporter) {
  if (kind == svm_comparison) return svm_subject(data, hardware, reporter);
  return is_replay_table(data) ? replay_subject(data, budget, hardware)
                               : network_subject(data, budget, hardware, reporter);
}

int budget_of(const NewComparison& request, const std::vector<Contender>& contenders,
              const Subject& subject) {
  if (request.budget > subject.most_evaluations()) {
    throw BadInput(fmt::format("--evaluations: a search may evaluate a tenth of a replay table, which is {}",
                               subject.most_evaluations()));
  }
  if (request.budget) return *request.budget;
  std::vector<int> sizes;
  bool length_varies = false;
  for (const Contender& contender : contenders) {
    const SearchSize size = subject.size_of(contender.settings);
    sizes.push_back(std::min(size.population * size.generations, subject.most_evaluations()));
    length_varies |= contender.variant.changes.contains("generations");
  }
  // To hold a longer search to the budget of a shorter one would undo what was varied.
  return length_varies ? std::ranges::max(sizes) : std::ranges::min(sizes);
}

Comparison plan(const NewComparison& request, std::vector<Variant> variants, Subject& subject) {
  Comparison comparison{request.kind, request.variation, {}, request.replications};
  for (Variant& variant : variants) {
    SettingValues given = variant.changes;
    given.insert(request.settings.begin(), request.settings.end());
    SettingValues planned = subject.plan(given);
    const bool has_length = given.contains("generations") && given["generations"] != "auto";
    const int generations = has_length ? subject.size_of(planned).generations : max_generations;
    comparison.contenders.push_back({std::move(variant), std::move(planned), generations});
  }
  comparison.budget = budget_of(request, comparison.contenders, subject);
  for (Contender& contender : comparison.contenders) {
    if (contender.generations < max_generations) continue;
    // A grid and a dynamic mutation rate are laid out over this many generations.
    const int suited = (comparison.budget - 1) / subject.size_of(contender.settings).population + 1;
    contender.settings["generations"] = std::to_string(std::min(suited, max_generations));
  }
  return comparison;
}

Comparison finish(Subject& subject, RunStore& store, Reporter& reporter, Stopwatch stopwatch) {
  Comparison comparison = stored_comparison(store);
  RunClock clock(store, stopwatch);
  reporter.note(fmt::format("{} variants, {} replications, a budget of {} evaluations for each search",
                            comparison.contenders.size(), comparison.replications, comparison.budget));
  run_replications(comparison, subject, store, clock, reporter);
  store.commit();
  fs::remove_all(store.checkpoint_folder());
  return comparison;
}

}  // namespace

Comparison start_comparison(const NewComparison& request, const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  refuse_existing_run(request.folder);
  if (!is_comparison(request.kind) || request.replications < 2 || request.replications > max_replications ||
      request.budget.value_or(1) < 1) {
    throw BadInput(fmt::format("a comparison needs a known kind, 2 to {} replications, and a budget above 0",
                               max_replications));
  }
  std::vector<Variant> variants = variants_of(request.variation, settings_compared_by(request.kind));
  const std::unique_ptr<Subject> subject =
      subject_of(request.kind, request.data, request.budget, hardware, reporter);
  const Comparison comparison = plan(request, std::move(variants), *subject);
  const SettingValues& first = comparison.contenders.front().settings;
  Facts facts = subject->facts(request, first);
  facts.merge(comparison_facts(comparison));

  RunStore store = RunStore::create(request.folder, facts, first, {});
  return finish(*subject, store, reporter, stopwatch);
}

Comparison resume_comparison(const Resumption& request, std::optional<int> replications,
                             const Hardware& hardware, Reporter& reporter) {
  const Stopwatch stopwatch;
  if (request.generations)
    throw BadInput("--generations cannot extend a comparison; --replications can, or start another");
  RunStore store = RunStore::reopen(request.folder);
  const Comparison stored = stored_comparison(store);
  if (replications && *replications < std::max<std::int64_t>(std::ssize(stored.trials), 2)) {
    throw BadInput(fmt::format("--replications is the new total, and this comparison has already ended {}",
                               stored.trials.size()));
  }
  const std::unique_ptr<Subject> subject =
      subject_of(stored.kind, data_path(store, request.data), stored.budget, hardware, reporter);
  subject->reload(store, request.data);
  if (replications) store.set_fact("replications", std::to_string(*replications));
  return finish(*subject, store, reporter, stopwatch);
}

}  // namespace brood
