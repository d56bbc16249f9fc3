// What follows from planned settings: the sizes of a run's parts, and the work that they take.
#pragma once

#include <optional>

#include "ga/network/cost.h"
#include "ga/network/settings.h"

namespace brood {

std::vector<std::string> first_population(const Settings& settings, const Problem& problem);

/// The work per image of the network that is expected to make the most of the final training.
double ideal_size(const Settings& settings, const Problem& problem);

/// For a network of that work per image.
double final_epochs(const Settings& settings, const Problem& problem, double size);

/// An evaluation's accuracy, marked down if the final training can give this network fewer epochs than one of
/// the ideal size, and up if more.
double fitness_of(double accuracy, const Settings& settings, const Problem& problem, double size);

struct RaceRound {
  int entrants = 0;
  double epochs = 0;
};

std::vector<RaceRound> race_rounds(const Settings& settings);

double validation_images(const Settings& settings, const Problem& problem);
/// An evaluation, in images trained on.
double evaluation_images(const Settings& settings, const Problem& problem, double epochs);
/// The race, in evaluations of the search.
double race_length(const Settings& settings);

/// What the parts of a run are expected to take, on one device of those that share them.
struct Forecast {
  double generation = 0;
  double race = 0;
  double final_training = 0;
  double size = 0;  ///< the work per image of a typical network
};

/// With a genome, of training only that.
Forecast forecast(const Settings& settings, const Problem& problem,
                  const std::optional<Architecture>& genome);

}  // namespace brood
