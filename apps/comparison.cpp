#include "apps/comparison.h"

#include <algorithm>

#include "apps/input/options.h"
#include "apps/output/progress.h"
#include "apps/report/report.h"
#include "engine/files.h"
#include "ga/compare/analysis.h"
#include "ga/store/run_folder.h"

namespace brood {
namespace {

Table replications_table(const Comparison& comparison) {
  Table table{{"variant", "replication", "generation", "best", "population_best", "evaluations", "seed"}};
  for (std::size_t index = 0; index < comparison.contenders.size(); ++index) {
    const Contender& contender = comparison.contenders[index];
    for (int replication = 0; replication < std::ssize(comparison.trials); ++replication) {
      const auto seed = static_cast<std::int64_t>(contender.seed(replication));
      int generation = 0;
      for (const Standing& standing : comparison.trials[replication][index].generations) {
        table.rows.push_back({contender.variant.name, replication, generation++, standing.best,
                              standing.population_best, standing.evaluations, seed});
      }
    }
  }
  return table;
}

Table variants_table(const Comparison& comparison, const Analysis& analysis) {
  Table table{
      {"variant", "mean", "deviation", "low", "high", "population_mean", "evaluations", "generations"}};
  for (std::size_t index = 0; index < comparison.contenders.size(); ++index) {
    const Performance& performance = analysis.performances[index];
    const Summary& best = performance.best;
    table.rows.push_back(
        {comparison.contenders[index].variant.name, best.mean, best.deviation, best.low, best.high,
         performance.population_best ? std::optional(performance.population_best->mean) : std::nullopt,
         performance.evaluations, performance.generations});
  }
  return table;
}

Table pairs_table(const Comparison& comparison, const std::vector<Pairing>& pairs, bool in_full) {
  Table table{{"a", "b", "difference", "low", "high", "effect_size", "p_value", "p_holm", "wilcoxon_holm",
               "variance_holm", "verdict", "wilcoxon_p", "variance_ratio", "variance_p", "wins", "ties",
               "losses"}};
  if (!in_full) table.columns.erase(std::ranges::find(table.columns, "wilcoxon_p"), table.columns.end());
  for (const Pairing& pair : pairs) {
    const PairedTests& tests = pair.tests;
    table.rows.push_back({comparison.contenders[pair.first].variant.name,
                          comparison.contenders[pair.second].variant.name, tests.difference.mean,
                          tests.difference.low, tests.difference.high, tests.effect_size, tests.t_p,
                          pair.t_holm, pair.wilcoxon_holm, pair.variance_holm, pair.verdict, tests.wilcoxon_p,
                          tests.variance_ratio, tests.variance_p, tests.wins, tests.ties, tests.losses});
    table.rows.back().resize(table.columns.size());
  }
  return table;
}

Table curves_table(const Comparison& comparison, const Analysis& analysis, const std::string& axis,
                   std::vector<Stage> Performance::*curve) {
  Table table{{"variant", axis, "mean", "deviation", "low", "high"}};
  for (std::size_t index = 0; index < comparison.contenders.size(); ++index) {
    for (const auto& [at, best] : analysis.performances[index].*curve) {
      table.rows.push_back(
          {comparison.contenders[index].variant.name, at, best.mean, best.deviation, best.low, best.high});
    }
  }
  return table;
}

}  // namespace

std::vector<Option> comparison_options(Option data) {
  return {std::move(data),
          out_option(),
          {"--vary", "OPTION=A,B...",
           "a setting and its values, with ; between values that have commas; several give every combination "
           "[none]"},
          {"--variant", "TEXT...", "one variant, as 'NAME: OPTION=A OPTION=B'; give it once for each [none]"},
          {"--replications", "N", "searches with each variant", false, "30"},
          {"--evaluations", "N", "the budget of each search [the least population x generations]"},
          device_option()};
}

void compare(std::string_view kind, const SettingValues& given, const Arguments& arguments) {
  NewComparison request{.kind = std::string(kind),
                        .folder = arguments.text("--out"),
                        .data = arguments.text("DATA"),
                        .settings = given,
                        .variation = {arguments.list("--vary"), arguments.list("--variant")},
                        .replications = arguments.parse("--replications", parse_int, 2, max_replications),
                        .device_names = arguments.text("--device")};
  if (arguments.has("--evaluations"))
    request.budget = arguments.parse("--evaluations", parse_int, 1, 10'000'000);
  const Hardware hardware = given_hardware(arguments);
  report_comparison(arguments, request.folder,
                    [&](Reporter& reporter) { return start_comparison(request, hardware, reporter); });
}

void report_comparison(const Arguments& arguments, const std::filesystem::path& folder,
                       const std::function<Comparison(Reporter&)>& run) {
  const Comparison comparison = with_console(run);
  const bool in_full = arguments.has("--json");
  const Analysis analysis = analyse(comparison);
  write_file_atomically(folder / run_files::replications, csv_text(replications_table(comparison)));
  Result result{{"variants", variants_table(comparison, analysis)},
                {"pairs", pairs_table(comparison, analysis.pairs, in_full)},
                {"verdict", analysis.verdict}};
  if (!analysis.caveat.empty()) result.push_back({"caveat", analysis.caveat});
  result.insert(result.end(), {{"replications", comparison.replications},
                               {"budget", comparison.budget},
                               {"evaluations", comparison.evaluations},
                               {"seconds", RunStore(folder).seconds()},
                               {"csv", (folder / run_files::replications).string()},
                               {"report", write_report(folder).string()}});
  if (in_full) {
    result.insert(
        result.end(),
        {{"population_pairs", pairs_table(comparison, analysis.population_pairs, in_full)},
         {"by_generation", curves_table(comparison, analysis, "generation", &Performance::by_generation)},
         {"by_evaluations",
          curves_table(comparison, analysis, "evaluations", &Performance::by_evaluations)}});
  }
  print(result, arguments);
}

}  // namespace brood
