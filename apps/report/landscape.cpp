#include "apps/report/landscape.h"

#include <algorithm>

#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

/// The least fitness of each colour, rising. The colours are closer together among the best.
std::vector<double> thresholds_of(const Population& history) {
  constexpr std::array<double, heat_levels> quantiles{0, 0.25, 0.5, 0.75, 0.9};
  std::vector<double> scores;
  for (const Individual& one : history) {
    if (const auto fitness = sound_fitness(one)) scores.push_back(*fitness);
  }
  std::ranges::sort(scores);
  std::vector<double> thresholds;
  for (const double quantile : quantiles) {
    if (!scores.empty())
      thresholds.push_back(scores[static_cast<std::size_t>(quantile * std::ssize(scores))]);
  }
  thresholds.erase(std::unique(thresholds.begin(), thresholds.end()), thresholds.end());
  return thresholds;
}

}  // namespace

Card landscape_card(const SearchRecord& search, const SvmSpace& space, const GeneOptions& genes,
                    const Individual* winner) {
  const bool polynomial = genes.kernel == KernelFamily::polynomial;
  const auto point = [&](const Individual& one) {
    const svm::Setting setting = space.decode(one.genome);
    return Point{setting.cost, polynomial ? setting.kernel.degree : setting.kernel.gamma,
                 search.point(one).tip};
  };
  const Measure measure = genes.logarithmic ? Measure::logarithmic : Measure::number;
  Chart chart{polynomial ? "The landscape of C and the degree" : "The C–γ landscape",
              {"C", measure},
              polynomial ? Axis{"degree", Measure::whole} : Axis{"gamma", measure}};

  const std::vector<double> thresholds = thresholds_of(search.history());
  const auto levels = static_cast<int>(thresholds.size());
  for (int level = 0; level < levels; ++level) {
    chart.series.push_back(
        {"from " + percent(thresholds[level], 1), Mark::discs, heat_colour(heat_levels - levels + level)});
  }
  Series failed{"no sound score", Mark::dots, series_colour(4)};
  for (const Individual& one : search.history()) {
    const std::optional<double> fitness = sound_fitness(one);
    Series& series =
        fitness ? chart.series[std::ranges::upper_bound(thresholds, *fitness) - thresholds.begin() - 1]
                : failed;
    series.points.push_back(point(one));
  }
  chart.series.push_back(failed);
  if (winner != nullptr) chart.series.push_back({"the best", Mark::ring, winner_colour, {point(*winner)}});

  const bool has_other_genes = genes.kernel != KernelFamily::radial || genes.feature_genes;
  return {chart.description,
          fmt::format("Each setting that was tried, coloured by its fitness.{}",
                      has_other_genes ? " Its other genes vary too." : ""),
          draw(chart)};
}

}  // namespace brood::report
