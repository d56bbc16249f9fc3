#include "ga/network/forecast.h"

#include <algorithm>
#include <cmath>

namespace brood {
namespace {

constexpr double most_final_epochs = 300;
constexpr int race_growth = 3;

double final_work(const Settings& settings) { return settings.work * (1 - settings.search_share); }

double affordable_epochs(const Settings& settings, const Problem& problem, double size) {
  return std::clamp(final_work(settings) / (size * problem.images), 1e-6, most_final_epochs);
}

}  // namespace

double validation_images(const Settings& settings, const Problem& problem) {
  const double share = settings.split.validation_share * problem.images;
  return settings.split.validation_limit > 0 ? std::min<double>(share, settings.split.validation_limit)
                                             : share;
}

double evaluation_images(const Settings& settings, const Problem& problem, double epochs) {
  const double scored = validation_images(settings, problem);
  return epochs * (problem.images - scored) + forward_share * scored;
}

double race_length(const Settings& settings) {
  double length = 0;
  for (const RaceRound& round : race_rounds(settings))
    length += round.entrants * round.epochs / settings.epochs;
  return length;
}

double ideal_size(const Settings& settings, const Problem& problem) {
  // More work is best spent in equal parts on a larger network and on more epochs.
  constexpr double size_per_root_of_work = 21;
  // That holds from 32×32 up. Smaller images have less to learn from.
  const double smallness = std::min(problem.image.height * problem.image.width / 1024.0, 1.0);
  double size = size_per_root_of_work * std::sqrt(final_work(settings) * smallness);
  if (settings.final_epochs && settings.time_budget > 0)
    size = std::min(size, final_work(settings) / (*settings.final_epochs * problem.images));
  return size;
}

double final_epochs(const Settings& settings, const Problem& problem, double size) {
  const double least = settings.time_budget > 0 ? 0 : 1;
  return settings.final_epochs.value_or(std::max(affordable_epochs(settings, problem, size), least));
}

double fitness_of(double accuracy, const Settings& settings, const Problem& problem, double size) {
  // The odds of a right answer are multiplied by this power of the ratio of the epochs.
  constexpr double power = 0.1;
  if (settings.final_epochs) return accuracy;
  const double ratio = affordable_epochs(settings, problem, size) /
                       affordable_epochs(settings, problem, ideal_size(settings, problem));
  if (ratio == 1) return accuracy;
  const double right = accuracy * std::pow(ratio, power);
  return right / (right + 1 - accuracy);
}

std::vector<RaceRound> race_rounds(const Settings& settings) {
  std::vector<RaceRound> rounds;
  RaceRound round{settings.finalists, settings.epochs};
  while (round.entrants > 1) {
    round.epochs *= race_growth;
    rounds.push_back(round);
    round.entrants = (round.entrants + race_growth - 1) / race_growth;
  }
  return rounds;
}

Forecast forecast(const Settings& settings, const Problem& problem,
                  const std::optional<Architecture>& genome) {
  Forecast work;
  double size = 0;
  if (genome) {
    size = work_per_image(*genome, problem);
  } else {
    std::vector<double> sizes;
    for (const std::string& first : first_population(settings, problem))
      sizes.push_back(work_per_image(parse_architecture(first), problem));
    std::ranges::sort(sizes);
    size = sizes[sizes.size() / 2];
    const double evaluation = size * evaluation_images(settings, problem, settings.epochs) / problem.devices;
    work = {settings.evolution.population * evaluation, race_length(settings) * evaluation};
  }
  work.size = size;
  work.final_training = final_epochs(settings, problem, size) * problem.images * size;
  return work;
}

std::vector<std::string> first_population(const Settings& settings, const Problem& problem) {
  Evolution evolution = settings.evolution;
  evolution.generations = 1;
  std::vector<std::string> genomes;
  const auto list = [&](Population& drawn) {
    for (const Individual& one : drawn) genomes.push_back(one.genome);
  };
  evolve(NetworkSpecies(settings.space, problem.image, problem.classes), evolution, list,
         [](const Generation&) {});
  return genomes;
}

}  // namespace brood
