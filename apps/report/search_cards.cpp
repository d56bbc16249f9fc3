#include "apps/report/search_cards.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

std::vector<double> fitness_of_survivors(const SearchRecord& search, const StoredGeneration& generation) {
  std::vector<double> values;
  for (const std::string& genome : generation.survivors) {
    const Individual* survivor = search.find(genome);
    if (survivor != nullptr && sound_fitness(*survivor)) values.push_back(survivor->score.fitness.value());
  }
  return values;
}

std::vector<Point> best_so_far(const std::vector<Point>& evaluations) {
  std::vector<Point> best;
  for (const Point& point : evaluations) {
    if (best.empty() || best.back().x < point.x)
      best.push_back({point.x, best.empty() ? point.y : best.back().y});
    best.back().y = std::max(best.back().y, point.y);
  }
  return best;
}

}  // namespace

std::optional<double> sound_fitness(const Individual& one) {
  return one.score.status == Status::ok ? one.score.fitness : std::nullopt;
}

std::string fitness_text(const Individual& one) {
  const std::optional<double> fitness = sound_fitness(one);
  return fitness ? percent(*fitness) : to_string(one.score.status);
}

Axis score_axis(std::string title, const std::vector<Point>& points) {
  Axis axis{std::move(title), Measure::share};
  if (points.empty()) return axis;
  std::vector<double> scores(points.size());
  std::ranges::transform(points, scores.begin(), &Point::y);
  std::ranges::sort(scores);
  const double quartile = scores[scores.size() / 4];
  const double spread = scores.back() - quartile;
  if (spread > 0) axis.floor = *std::ranges::lower_bound(scores, quartile - 1.5 * spread);
  return axis;
}

SearchRecord::SearchRecord(RunStore& store, Name name)
    : generations_(store.generations()), history_(store.history()), name_(std::move(name)) {
  for (std::size_t place = 0; place < history_.size(); ++place)
    places_.emplace(history_[place].genome, place);
}

const Individual* SearchRecord::find(const std::string& genome) const {
  const auto found = places_.find(genome);
  return found == places_.end() ? nullptr : &history_[found->second];
}

const Individual* SearchRecord::fittest() const {
  const Individual* best = nullptr;
  for (const Individual& one : history_) {
    if (sound_fitness(one) && (best == nullptr || ranks_before(one.score, best->score))) best = &one;
  }
  return best;
}

Point SearchRecord::point(const Individual& one) const {
  return {static_cast<double>(one.generation), sound_fitness(one).value_or(NAN),
          fmt::format("{}: {}", name(one), fitness_text(one))};
}

KeyFigure evaluations_figure(const SearchRecord& search, std::string label) {
  const auto ran = [](const Individual& one) { return one.score.status != Status::too_large; };
  const Population& history = search.history();
  const std::int64_t begun = history.empty() ? 0 : history.back().generation + 1;
  return {std::move(label), grouped(std::ranges::count_if(history, ran)),
          "in " + counted(std::max(begun, std::ssize(search.generations())), "generation")};
}

Card fitness_card(const SearchRecord& search, const std::string& title, std::string_view noun,
                  std::string_view meaning) {
  Series evaluations{fmt::format("each {}", noun), Mark::dots, muted_colour};
  for (const Individual& one : search.history()) {
    if (sound_fitness(one)) evaluations.points.push_back(search.point(one));
  }
  Axis axis = score_axis("fitness", evaluations.points);
  Series range{"", Mark::band, series_colour(0)};
  Series mean{"survivors' mean and range", Mark::line, series_colour(0)};
  for (std::size_t index = 0; index < search.generations().size(); ++index) {
    const std::vector<double> values = fitness_of_survivors(search, search.generations()[index]);
    if (values.empty()) continue;
    const auto generation = static_cast<double>(index);
    range.points.push_back({.x = generation, .y = std::ranges::max(values), .low = std::ranges::min(values)});
    mean.points.push_back({generation, std::reduce(values.begin(), values.end()) / std::ssize(values)});
    if (axis.floor) axis.floor = std::min(*axis.floor, mean.points.back().y);
  }
  const Series best{"best so far", Mark::line, winner_colour, best_so_far(evaluations.points)};

  std::string caption = fmt::format("Each {} at its birth. Its fitness is its {}.", noun, meaning);
  if (const std::int64_t failures = std::ssize(search.history()) - std::ssize(evaluations.points)) {
    caption +=
        fmt::format(" {} with no sound score {} left out.", grouped(failures), failures == 1 ? "is" : "are");
  }
  return {title, caption, draw({title, generation_axis(), axis, {range, evaluations, mean, best}})};
}

Markup probabilities_chart(const SearchRecord& search, const std::string& only) {
  if (std::ranges::all_of(search.history(), [](const Individual& one) { return one.parent.empty(); }))
    return {};
  Chart chart{"Probabilities by generation", generation_axis(), {"probability", Measure::share, true}};
  for (std::size_t index = 0; index < search.generations().size(); ++index) {
    for (const auto& [name, probability] : search.generations()[index].strategy_probabilities) {
      if (!only.empty() && name != only) continue;
      auto series = std::ranges::find(chart.series, name, &Series::name);
      if (series == chart.series.end()) {
        // Dashes let a line show through another that lies on it.
        const auto count = static_cast<int>(chart.series.size());
        series = chart.series.insert(
            series,
            {name, std::array{Mark::line, Mark::dashes, Mark::dotted}[count % 3], series_colour(count)});
      }
      series->points.push_back({static_cast<double>(index), probability});
    }
  }
  return draw(chart);
}

Card failures_card(const SearchRecord& search, std::string_view noun) {
  std::map<Status, std::vector<const Individual*>> by_status;
  for (const Individual& one : search.history()) {
    if (!sound_fitness(one)) by_status[one.score.status].push_back(&one);
  }
  std::vector<std::vector<Markup>> rows;
  rows.reserve(by_status.size());
  for (const auto& [status, failed] : by_status) {
    rows.push_back(
        {html("<b>{}</b>", to_string(status)), plain(grouped(std::ssize(failed))),
         html("<code>{}</code><br>{}", search.name(*failed.front()), failed.front()->score.cause)});
  }
  return {"Failures", fmt::format("A {} that fails ranks last, and has no score in any chart.", noun),
          table({{"status"}, {"count", true}, {"the first of them"}}, rows)};
}

}  // namespace brood::report
