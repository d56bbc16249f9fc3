#include "ga/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ga/designs.h"
#include "ga/values.h"

namespace brood {
namespace {

constexpr double most_final_epochs = 300;
constexpr int race_growth = 3;
constexpr int least_evaluations = 4;

double final_work(const Settings& settings) { return settings.work * (1 - settings.search_share); }

double affordable_epochs(const Settings& settings, const Problem& problem, double size) {
  return std::clamp(final_work(settings) / (size * problem.images), 1e-6, most_final_epochs);
}

double validation_images(const Settings& settings, const Problem& problem) {
  const double share = settings.split.validation_share * problem.images;
  return settings.split.validation_limit > 0 ? std::min<double>(share, settings.split.validation_limit)
                                             : share;
}

/// An evaluation, in images trained on.
double evaluation_images(const Settings& settings, const Problem& problem, double epochs) {
  const double scored = validation_images(settings, problem);
  return epochs * (problem.images - scored) + forward_share * scored;
}

/// The race, in evaluations of the search.
double race_length(const Settings& settings) {
  double length = 0;
  for (const RaceRound& round : race_rounds(settings))
    length += round.entrants * round.epochs / settings.epochs;
  return length;
}

std::string joined(const std::vector<Unit>& units) {
  std::string text = to_string(Architecture{units});
  std::ranges::replace(text, '-', ',');
  return text;
}

class Planner {
 public:
  Planner(SettingValues values, const Problem& problem, const MeasureLatency& latency)
      : values_(std::move(values)),
        settings_(parse_settings(values_)),
        problem_(problem),
        latency_(latency) {}

  SettingValues plan() && {
    size_search();
    shape_space();
    return std::move(values_);
  }

 private:
  bool is_open(const std::string& name) const { return values_.at(name) == "auto"; }

  void set(const std::string& name, const auto& value) {
    values_[name] = fmt::to_string(value);
    settings_ = parse_settings(values_);
  }

  void decide(const std::string& name, const auto& value) {
    if (is_open(name)) set(name, value);
  }

  void size_search() {
    constexpr double least_images = 4000;
    constexpr double most_evaluations = 400;
    const bool timed = settings_.time_budget > 0;
    const double size = ideal_size(settings_, problem_);
    const double final_images = final_epochs(settings_, problem_, size) * problem_.images;
    // What a short final training leaves over goes to the search only if it must fill a time budget.
    const double search_images =
        problem_.devices * (timed
                                ? std::max(settings_.work / size - final_images, 1.0)
                                : std::min(settings_.work * settings_.search_share / size, 2 * final_images));

    // More work buys both longer evaluations and more of them.
    const double suited = 2.1 * std::pow(final_images, 0.6);
    double images = std::max({suited, least_images, search_images / most_evaluations});
    if (timed) images = std::min(images, search_images / (2 * least_evaluations));
    images = std::clamp(images, 1.0, std::max(final_images, 1.0));
    decide("validation-share", problem_.images < 2500 ? 0.2 : 0.1);
    decide("validation-limit", std::lround(std::clamp(images / 3, 500.0, 10'000.0)));
    decide("epochs",
           fmt::format("{:.2g}",
                       std::max(images / (problem_.images - validation_images(settings_, problem_)), 1e-6)));

    // Where evaluations this short would choose by chance, the first design is trained.
    if (settings_.epochs * problem_.images < std::min(least_images / 8, final_images / 2) && timed) {
      decide("population", std::max<std::int64_t>(std::ssize(settings_.evolution.founders), 1));
      decide("generations", 1);
    }
    const double evaluations = search_images / evaluation_images(settings_, problem_, settings_.epochs);
    const std::ptrdiff_t population = suited_population(evaluations);
    decide("population", std::max(population, std::ssize(settings_.evolution.founders)));
    if (is_open("finalists")) {
      for (const int finalists : {12, 9, 6, 4, 3, 2, 0}) {
        set("finalists", finalists);
        if (race_length(settings_) <= evaluations / 2) break;
      }
    }
    const double generations = (evaluations - race_length(settings_)) / settings_.evolution.population;
    decide("generations",
           timed ? max_generations : std::clamp<std::int64_t>(std::llround(generations), 1, max_generations));
  }

  void shape_space() {
    constexpr double flops_margin = 2;
    std::vector<Architecture> founders;
    for (const std::string& genome : settings_.evolution.founders) {
      founders.push_back(parse_architecture(genome));
      at_place("start-from", [&] { validate(founders.back(), problem_.image); });
    }
    const std::vector<Architecture> designs = fitted_designs();
    std::vector<Architecture> all = founders;
    all.insert(all.end(), designs.begin(), designs.end());

    std::set<int> patches;
    std::set<std::int64_t> lengths;
    std::set<std::int64_t> pools;
    std::set<std::int64_t> flops;
    for (const Architecture& network : all) {
      patches.insert(network.patch());
      lengths.insert(std::ssize(network.units));
      pools.insert(std::ranges::count_if(network.units, &Unit::is_pool));
      flops.insert(network_cost(network, problem_.image, problem_.classes).flops);
    }
    decide("designs", is_open("units") ? std::min<std::int64_t>(std::ssize(designs),
                                                                (settings_.evolution.population * 3 + 1) / 4)
                                       : 0);
    decide("units", joined(units_around(all)));
    decide("stems", fmt::join(patches, ","));
    decide("length", fmt::format("1..{}", std::min<std::int64_t>(
                                              std::max<std::int64_t>(*lengths.rbegin() + 4,
                                                                     settings_.space.initial_length.most),
                                              max_length)));
    const Range length = settings_.space.length;
    decide("initial-length",
           fmt::format("{}..{}", std::clamp<std::int64_t>(*lengths.begin(), length.least, length.most),
                       std::clamp<std::int64_t>(*lengths.rbegin(), length.least, length.most)));
    decide("pools",
           fmt::format("{}..{}",
                       std::min<std::int64_t>(*pools.begin(), (settings_.space.initial_length.most - 1) / 2),
                       *pools.rbegin()));
    if (is_open("max-flops")) {
      // Units that the user chose are meant to be used, however costly.
      const std::int64_t least =
          NetworkSpecies(settings_.space, problem_.image, problem_.classes).least_cost().flops;
      set("max-flops",
          std::llround(flops_margin * static_cast<double>(std::max(*flops.rbegin(), 2 * least))));
    }
    choose_founders(founders, designs);
  }

  std::vector<Architecture> fitted_designs() const {
    return designs_for(problem_, ideal_size(settings_, problem_), [this](const Architecture& network) {
      return settings_.space.affords(network, problem_.image, problem_.classes) &&
             (settings_.max_latency == 0 || !latency_ || latency_(network) <= settings_.max_latency);
    });
  }

  void choose_founders(const std::vector<Architecture>& given, const std::vector<Architecture>& designs) {
    std::vector<std::string> founders;
    for (const Architecture& network : given) {
      if (!settings_.space.affords(network, problem_.image, problem_.classes))
        throw BadInput(fmt::format("start-from: {} is past max-parameters or max-flops", to_string(network)));
      founders.push_back(to_string(network));
    }
    if (std::ssize(founders) > settings_.evolution.population) {
      throw BadInput(
          fmt::format("start-from lists {} genomes; give a --population of at least that", founders.size()));
    }
    const NetworkSpecies species(settings_.space, problem_.image, problem_.classes);
    for (Architecture network :
         std::span(designs).first(std::min<std::size_t>(settings_.designs, designs.size()))) {
      network.flatten = settings_.space.flatten;
      if (species.is_legal(network)) founders.push_back(to_string(network));
    }
    if (!founders.empty()) set("start-from", fmt::join(founders, ","));
  }

  SettingValues values_;
  Settings settings_;
  const Problem& problem_;
  const MeasureLatency& latency_;
};

}  // namespace

SettingValues plan_search(SettingValues values, const Problem& problem, const MeasureLatency& latency) {
  return Planner(std::move(values), problem, latency).plan();
}

int suited_population(double evaluations) {
  return static_cast<int>(
      std::clamp<std::int64_t>(2 * std::llround(std::sqrt(evaluations) / 2), least_evaluations, 20));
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
