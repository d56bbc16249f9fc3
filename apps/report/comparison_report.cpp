#include "apps/report/comparison_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/report/parts/wording.h"
#include "apps/report/run_cards.h"
#include "apps/report/search_cards.h"
#include "ga/compare/analysis.h"
#include "ga/store/sitting.h"

namespace brood::report {
namespace {

std::string p_text(double p) { return p < 0.001 ? "<0.001" : fmt::format("{:.3f}", p); }

std::string points(double difference) { return fmt::format("{:+.2f}", 100 * difference); }

class Findings {
 public:
  explicit Findings(const Comparison& comparison) : comparison_(comparison), analysis_(analyse(comparison)) {}

  void add_to(Page& page, const std::string& data) const {
    add_verdict(page, data);
    if (!analysis_.caveat.empty())
      page.lead += html("<p class='notice'>Take care: {}.</p>", analysis_.caveat);
    page.cards = {curves_card("Best fitness by evaluations spent", {"evaluations", Measure::whole},
                              &Performance::by_evaluations),
                  curves_card("Best fitness by generation", generation_axis(), &Performance::by_generation),
                  variants_card(), pairs_card()};
  }

 private:
  const std::string& label(std::size_t contender) const {
    return comparison_.contenders[contender].variant.label;
  }

  void add_verdict(Page& page, const std::string& data) const {
    const auto decided =
        std::ranges::count_if(analysis_.pairs, [](const Pairing& pair) { return pair.winner.has_value(); });
    if (decided <= 2) {
      page.headline = html("On {}: <b>{}</b>.", data, analysis_.verdict);
      return;
    }
    page.headline =
        html("On {}, a difference is found in <b>{} of {} pairs</b>.", data, decided, analysis_.pairs.size());
    page.lead += html("<p>{}.</p>", analysis_.verdict);
  }

  Card curves_card(std::string title, Axis x, std::vector<Stage> Performance::*curve) const {
    constexpr std::array strokes{Mark::line, Mark::dashes, Mark::dotted};
    constexpr int colours = 6;
    Chart chart{title, std::move(x), {"best fitness so far", Measure::share}};
    std::vector<Series> lines;
    for (int index = 0; index < std::ssize(analysis_.performances); ++index) {
      Series band{"", Mark::band, series_colour(index)};
      Series line{shortened(label(index), 48), strokes.at(index / colours % strokes.size()), band.colour};
      // The first few evaluations are far below the rest, and would flatten the differences.
      const std::vector<Stage>& stages = analysis_.performances[index].*curve;
      const std::size_t skipped = curve == &Performance::by_evaluations ? stages.size() / 20 : 0;
      for (const auto& [at, best] : std::span(stages).subspan(skipped)) {
        band.points.push_back({1.0 * at, std::min(best.high, 1.0), "", std::max(best.low, 0.0)});
        line.points.push_back({1.0 * at, best.mean});
      }
      chart.series.push_back(std::move(band));
      lines.push_back(std::move(line));
    }
    chart.series.insert(chart.series.end(), lines.begin(), lines.end());
    return {
        std::move(title),
        fmt::format("The mean of {}, with its 95% interval as a band. The tests below pair the replications, "
                    "so they can tell variants apart whose bands overlap.",
                    counted(std::ssize(comparison_.trials), "replication")),
        draw(std::move(chart))};
  }

  Card variants_card() const {
    std::vector<std::vector<Markup>> rows;
    for (const Performance& one : analysis_.performances) {
      rows.push_back({plain(label(rows.size())), plain(percent(one.best.mean)),
                      html("{} to {}", percent(one.best.low), percent(one.best.high)),
                      html("{:.2f}", 100 * one.best.deviation),
                      plain(one.population_best ? percent(one.population_best->mean) : ""),
                      html("{:.1f}", one.evaluations), html("{:.1f}", one.generations)});
    }
    return {"The variants", "The best fitness that each search found. Deviations are in percentage points.",
            table({{"variant"},
                   {"mean", true},
                   {"95% interval", true},
                   {"deviation", true},
                   {"best of last generation", true},
                   {"evaluations", true},
                   {"generations", true}},
                  rows),
            Span::full};
  }

  Card pairs_card() const {
    std::vector<std::vector<Markup>> rows;
    for (const Pairing& pair : analysis_.pairs) {
      const PairedTests& tests = pair.tests;
      rows.push_back({plain(label(pair.first)), plain(label(pair.second)),
                      plain(points(tests.difference.mean)),
                      html("{} to {}", points(tests.difference.low), points(tests.difference.high)),
                      tests.effect_size ? html("{:+.2f}", *tests.effect_size) : Markup{},
                      html("{}–{}–{}", tests.wins, tests.ties, tests.losses), plain(p_text(pair.t_holm)),
                      plain(p_text(pair.wilcoxon_holm)), plain(p_text(pair.variance_holm)),
                      pair.winner ? html("<b>{}</b>", pair.verdict) : plain(pair.verdict)});
    }
    return {"Paired differences",
            "A less B within each replication, in percentage points. The p-values of the paired t-test, of "
            "Wilcoxon's test and of the F-test of variances have Holm's correction for the number of pairs.",
            table({{"A"},
                   {"B"},
                   {"A − B", true},
                   {"95% interval", true},
                   {"effect size", true},
                   {"won–tied–lost", true},
                   {"t", true},
                   {"Wilcoxon", true},
                   {"F", true},
                   {"verdict"}},
                  rows),
            Span::full};
  }

  const Comparison& comparison_;
  Analysis analysis_;
};

Card repeat_comparison_card(RunStore& store, const Comparison& comparison) {
  SettingValues options = settings_given_to(store);
  options["replications"] = std::to_string(comparison.replications);
  options["evaluations"] = std::to_string(comparison.budget);
  std::vector<std::string> repeated;
  for (const std::string& text : comparison.variation.named)
    repeated.insert(repeated.end(), {"--variant", text});
  for (const std::string& text : comparison.variation.varied)
    repeated.insert(repeated.end(), {"--vary", text});
  return repeat_card(store, options, {"compare", comparison.kind == svm_comparison ? "svm" : "search"},
                     repeated);
}

}  // namespace

Page comparison_report(RunStore& store) {
  const Comparison comparison = stored_comparison(store);
  const std::int64_t ended = std::ssize(comparison.trials);
  Page page = begin_page(store, ended == comparison.replications);
  page.headline = html("The comparison on {} has too few replications for a result yet.", data_name(store));
  if (ended >= 2) Findings(comparison).add_to(page, data_name(store));
  page.figures = {{"Replications", grouped(ended),
                   ended < comparison.replications
                       ? "of " + grouped(comparison.replications)
                       : "of each of " + counted(std::ssize(comparison.contenders), "variant")},
                  {"Budget", grouped(comparison.budget), "evaluations for each search"},
                  {"Evaluations", grouped(comparison.evaluations), "counting a shared one once"},
                  time_figure(store)};
  page.cards.push_back(repeat_comparison_card(store, comparison));
  return page;
}

}  // namespace brood::report
