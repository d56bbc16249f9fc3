#include "ga/compare/analysis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace brood {
namespace {

constexpr double significance = 0.05;
constexpr int most_stages = 100;

using Sample = std::vector<double>;

/// A value from each replication; none at all if any has none.
Sample sample_of(const Comparison& comparison, std::size_t contender,
                 const std::function<std::optional<double>(const Trial&)>& measure) {
  Sample sample;
  for (const std::vector<Trial>& trials : comparison.trials) {
    const std::optional<double> value = measure(trials[contender]);
    if (!value) return {};
    sample.push_back(*value);
  }
  return sample;
}

double final_best(const Trial& trial) { return trial.generations.back().best; }

std::optional<double> final_population_best(const Trial& trial) {
  return trial.generations.back().population_best;
}

std::optional<double> best_after(const Trial& trial, int evaluations) {
  const auto later = std::ranges::upper_bound(trial.improvements, evaluations, {}, &Standing::evaluations);
  return later == trial.improvements.begin() ? std::nullopt : std::optional(std::prev(later)->best);
}

Performance performance_of(const Comparison& comparison, std::size_t contender) {
  const auto sample = [&](const auto& measure) { return sample_of(comparison, contender, measure); };
  const Sample spent = sample([](const Trial& trial) { return trial.generations.back().evaluations; });
  const Sample lengths = sample([](const Trial& trial) { return trial.generations.size(); });
  Performance performance{.best = summary_of(sample(final_best)),
                          .evaluations = summary_of(spent).mean,
                          .generations = summary_of(lengths).mean};
  if (const Sample last = sample(final_population_best); !last.empty())
    performance.population_best = summary_of(last);

  const auto longest = static_cast<int>(std::ranges::max(lengths));
  for (int generation = 0; generation < longest; ++generation) {
    const Sample best = sample([&](const Trial& trial) {
      return trial.generations[std::min<std::size_t>(generation, trial.generations.size() - 1)].best;
    });
    performance.by_generation.push_back({generation, summary_of(best)});
  }
  const auto most = static_cast<std::int64_t>(std::ranges::max(spent));
  const std::int64_t stages = std::min<std::int64_t>(most, most_stages);
  for (std::int64_t stage = 1; stage <= stages; ++stage) {
    const auto evaluations = static_cast<int>(most * stage / stages);
    const Sample best = sample([&](const Trial& trial) { return best_after(trial, evaluations); });
    if (!best.empty()) performance.by_evaluations.push_back({evaluations, summary_of(best)});
  }
  return performance;
}

void correct(std::vector<Pairing>& pairs, double PairedTests::*raw, double Pairing::*corrected) {
  Sample p_values(pairs.size());
  std::ranges::transform(pairs, p_values.begin(), [&](const Pairing& pair) { return pair.tests.*raw; });
  const Sample holm = holm_corrected(p_values);
  for (std::size_t index = 0; index < pairs.size(); ++index) pairs[index].*corrected = holm[index];
}

void judge(Pairing& pair, const Comparison& comparison) {
  const bool by_t = pair.t_holm < significance;
  const bool by_ranks = pair.wilcoxon_holm < significance;
  const int ahead = pair.tests.difference.mean > 0 ? pair.first : pair.second;
  const std::string& label = comparison.contenders[ahead].variant.label;
  if (by_t && by_ranks) {
    pair.winner = ahead;
    pair.verdict = label + " is better";
  } else if (by_t || by_ranks) {
    pair.verdict = fmt::format("unclear: only {} test finds a difference", by_t ? "the t" : "Wilcoxon's");
  } else {
    pair.verdict = "no difference found";
  }
}

std::vector<Pairing> pairs_of(const Comparison& comparison,
                              const std::function<std::optional<double>(const Trial&)>& measure) {
  std::vector<Sample> samples;
  std::vector<Pairing> pairs;
  for (std::size_t contender = 0; contender < comparison.contenders.size(); ++contender) {
    samples.push_back(sample_of(comparison, contender, measure));
    if (samples.back().empty()) return {};
  }
  for (int first = 0; first < std::ssize(samples); ++first) {
    for (int second = first + 1; second < std::ssize(samples); ++second)
      pairs.push_back({first, second, paired_tests(samples[first], samples[second])});
  }
  correct(pairs, &PairedTests::t_p, &Pairing::t_holm);
  correct(pairs, &PairedTests::wilcoxon_p, &Pairing::wilcoxon_holm);
  correct(pairs, &PairedTests::variance_p, &Pairing::variance_holm);
  for (Pairing& pair : pairs) judge(pair, comparison);
  return pairs;
}

std::string verdict_of(const std::vector<Pairing>& pairs, const Comparison& comparison) {
  std::vector<std::string> findings;
  for (int contender = 0; contender < std::ssize(comparison.contenders); ++contender) {
    std::vector<std::string> beaten;
    for (const Pairing& pair : pairs) {
      if (pair.winner == contender)
        beaten.push_back(comparison.contenders[pair.first + pair.second - contender].variant.label);
    }
    if (beaten.empty()) continue;
    findings.push_back(fmt::format("{} is better than {}", comparison.contenders[contender].variant.label,
                                   fmt::join(beaten, " and ")));
  }
  if (!findings.empty()) return fmt::to_string(fmt::join(findings, "; "));
  const bool in_doubt = std::ranges::any_of(
      pairs, [](const Pairing& pair) { return std::min(pair.t_holm, pair.wilcoxon_holm) < significance; });
  return in_doubt ? "no difference found by both tests; more replications may settle it"
                  : "no difference found";
}

std::string caveat_of(const std::vector<Performance>& performances, const Comparison& comparison) {
  constexpr double nearly_all = 0.95;
  std::set<std::string> differing;
  for (const Contender& contender : comparison.contenders) {
    for (const auto& [name, value] : scoring_settings(contender.settings, comparison.kind)) {
      if (name != "seed" && value != comparison.contenders.front().settings.at(name)) differing.insert(name);
    }
  }
  std::vector<std::string> caveats;
  if (!differing.empty()) {
    caveats.push_back(
        fmt::format("the variants differ in {}, so they share no scores, and a higher fitness need not mean "
                    "a better search",
                    fmt::join(differing, ", ")));
  }
  const auto [least, most] = std::ranges::minmax_element(performances, {}, &Performance::evaluations);
  if (least->evaluations < nearly_all * most->evaluations) {
    caveats.push_back(
        fmt::format("the variants spent from {:.0f} to {:.0f} evaluations, as some ran out of generations or "
                    "of new genomes",
                    least->evaluations, most->evaluations));
  }
  if (std::ranges::max_element(performances, {}, &Performance::generations)->generations <= 1)
    caveats.emplace_back(
        "no search got past its first generation; give more evaluations or a smaller population");
  return fmt::to_string(fmt::join(caveats, "; "));
}

}  // namespace

Analysis analyse(const Comparison& comparison) {
  Analysis analysis;
  for (std::size_t contender = 0; contender < comparison.contenders.size(); ++contender)
    analysis.performances.push_back(performance_of(comparison, contender));
  analysis.pairs = pairs_of(comparison, final_best);
  analysis.population_pairs = pairs_of(comparison, final_population_best);
  analysis.verdict = verdict_of(analysis.pairs, comparison);
  analysis.caveat = caveat_of(analysis.performances, comparison);
  return analysis;
}

}  // namespace brood
