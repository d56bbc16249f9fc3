#include "apps/report/network_cards.h"

#include <algorithm>
#include <cmath>

#include "apps/report/network_drawing.h"
#include "apps/report/parts/thumbnail.h"
#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

struct CostView {
  const char* title;
  const char* unit;
  double (*of)(const Score& score);
};

/// In the order of CostKind.
constexpr std::array cost_views{
    CostView{"Accuracy against arithmetic", "FLOPs per image",
             [](const Score& score) { return static_cast<double>(score.flops); }},
    CostView{"Accuracy against size", "parameters",
             [](const Score& score) { return static_cast<double>(score.parameters); }},
    CostView{"Accuracy against latency", "milliseconds per image",
             [](const Score& score) { return 1000 * score.latency.value_or(NAN); }}};

}  // namespace

Card front_card(const SearchRecord& search, CostKind cost, const Individual& winner,
                const std::string& accuracy_name) {
  const CostView& view = cost_views.at(static_cast<std::size_t>(cost));
  const auto point = [&](const Individual& one) {
    const double accuracy = one.score.accuracy.value_or(NAN);
    return Point{
        view.of(one.score), accuracy,
        fmt::format("{}: {}, {} {}", one.genome, percent(accuracy), compact(view.of(one.score)), view.unit)};
  };
  Series others{"each network", Mark::dots, muted_colour};
  for (const Individual& one : search.history()) {
    if (one.score.accuracy) others.points.push_back(point(one));
  }
  Series front{"Pareto front", Mark::steps, series_colour(0)};
  std::vector<std::vector<Markup>> rows;
  for (const Individual& one : pareto_front(search.history(), cost)) {
    const Point& at = front.points.emplace_back(point(one));
    rows.push_back({html("<code>{}</code>", one.genome), plain(compact(at.x)), plain(percent(at.y))});
  }
  if (rows.empty()) return {};
  const Series corners{"", Mark::large_dots, front.colour, front.points};
  const Series ring{"this network", Mark::ring, winner_colour, {point(winner)}};
  Markup body = draw({view.title,
                      {view.unit, Measure::logarithmic},
                      score_axis(accuracy_name, others.points),
                      {others, front, ring, corners}});
  body += folded(counted(std::ssize(rows), "network") + " on the front",
                 table({{"genome"}, {view.unit, true}, {"accuracy", true}}, rows));
  return {view.title, "After the search's short training. The front is the best at each cost.", body};
}

Card race_card(const std::vector<Round>& rounds, const std::string& winner) {
  constexpr std::size_t most_rows = 8;
  // The survivors of the last round come first, then those that left before it.
  std::vector<std::string> genomes;
  for (auto round = rounds.rbegin(); round != rounds.rend(); ++round) {
    Population ranked = round->entrants;
    std::ranges::stable_sort(ranked, ranks_before, &Individual::score);
    for (const Individual& one : ranked) {
      if (genomes.size() < most_rows && std::ranges::count(genomes, one.genome) == 0)
        genomes.push_back(one.genome);
    }
  }
  std::vector<Column> columns{{"genome"}};
  std::vector<std::vector<Markup>> rows(genomes.size());
  std::ranges::transform(genomes, rows.begin(),
                         [](const std::string& genome) { return std::vector{genome_labels(genome)}; });
  for (const Round& round : rounds) {
    columns.push_back({fmt::format("{} epoch{}", compact(round.epochs), round.epochs == 1 ? "" : "s"), true});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto one = std::ranges::find(round.entrants, genomes[row], &Individual::genome);
      const std::string text = one == round.entrants.end() ? "" : fitness_text(*one);
      rows[row].push_back(genomes[row] == winner ? html("<b>{}</b>", text) : plain(text));
    }
  }
  return {"Race of the finalists",
          "The best networks, trained again for longer with fresh seeds: their fitness.",
          table(columns, rows)};
}

Card learning_curve_card(const FinalResult& result) {
  Series loss{"", Mark::line, series_colour(0)};
  for (const CurvePoint& point : result.curve) loss.points.push_back({point.epochs, point.loss});
  return {"Learning curve", "The final training, on augmented images and with any label smoothing.",
          draw({"Learning curve", {"epochs", Measure::number, true}, {"training loss"}, {loss}})};
}

Card mistakes_card(const FinalResult& result, ImageShape image, const std::vector<std::string>& classes) {
  if (result.mistakes.empty()) return {};
  Markup figures;
  for (const Mistake& mistake : result.mistakes) {
    const std::string& actual = classes.at(mistake.label);
    const std::string& predicted = classes.at(mistake.predicted);
    const std::string description = fmt::format("{}, taken for {}", actual, predicted);
    figures += html("<div title='{}'>{}<p>{}</p><p>→ {}</p></div>\n", description,
                    thumbnail(mistake.pixels, image, description), actual, predicted);
  }
  return {"Some mistakes",
          "Test images from the commonest confusions: the true class, then the predicted one.",
          html("<div class='gallery'>{}</div>", figures)};
}

}  // namespace brood::report
