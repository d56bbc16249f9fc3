#include "ga/network/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ga/network/designs.h"
#include "ga/settings/values.h"

namespace brood {
namespace {

constexpr int least_evaluations = 4;

/// For a search of that many evaluations.
std::int64_t suited_population(double evaluations, const Settings& settings) {
  const auto suited =
      std::clamp<std::int64_t>(2 * std::llround(std::sqrt(evaluations) / 2), least_evaluations, 20);
  return std::max(suited, std::ssize(settings.evolution.founders));
}

std::string joined(const std::vector<Unit>& units) {
  std::string text = to_string(Architecture{units});
  std::ranges::replace(text, '-', ',');
  return text;
}

class Planner {
 public:
  Planner(SettingValues values, const Problem& problem, const MeasureLatency& latency, Reporter& reporter)
      : values_(std::move(values)),
        settings_(parse_settings(values_)),
        problem_(problem),
        latency_(latency),
        reporter_(reporter) {}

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
    decide("population", suited_population(evaluations, settings_));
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
    constexpr double highest_flops_limit = 1e12;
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
      const double limit =
          flops_margin * std::max(static_cast<double>(*flops.rbegin()), 2.0 * static_cast<double>(least));
      set("max-flops", limit <= highest_flops_limit ? std::llround(limit) : 0);
    }
    choose_founders(founders, designs);
  }

  bool affords(const Architecture& network) const {
    return settings_.space.affords(network_cost(network, problem_.image, problem_.classes), problem_.image);
  }

  std::vector<Architecture> fitted_designs() const {
    DesignLimits limits;
    if (!is_open("stems")) limits.stems = settings_.space.stems;
    if (!is_open("pools")) limits.pools = settings_.space.pools;
    if (!is_open("length")) limits.longest = settings_.space.length.most;
    limits.fits = [this](const Architecture& network) {
      return affords(network) &&
             (settings_.max_latency == 0 || !latency_ || latency_(network) <= settings_.max_latency);
    };
    return designs_for(problem_, ideal_size(settings_, problem_), limits);
  }

  void choose_founders(const std::vector<Architecture>& given, const std::vector<Architecture>& designs) {
    require_room_for_founders(settings_);
    for (const Architecture& network : given) {
      if (!affords(network))
        throw BadInput(fmt::format("start-from: {} is past max-parameters or max-flops", to_string(network)));
    }
    std::vector<std::string> founders = settings_.evolution.founders;
    const NetworkSpecies species(settings_.space, problem_.image, problem_.classes);
    for (Architecture network : std::span(designs).first(settings_.designs)) {
      network.flatten = settings_.space.flatten;
      if (!species.is_legal(network)) {
        reporter_.note(fmt::format("the design {} is left out, as it breaks a limit that was given",
                                   to_string(network)));
      } else if (std::ranges::count(founders, to_string(network)) == 0) {
        founders.push_back(to_string(network));
      }
    }
    if (!founders.empty()) set("start-from", fmt::join(founders, ","));
  }

  SettingValues values_;
  Settings settings_;
  const Problem& problem_;
  const MeasureLatency& latency_;
  Reporter& reporter_;
};

}  // namespace

SettingValues plan_search(SettingValues values, const Problem& problem, const MeasureLatency& latency) {
  Reporter silent;
  return plan_search(std::move(values), problem, latency, silent);
}

SettingValues plan_search(SettingValues values, const Problem& problem, const MeasureLatency& latency,
                          Reporter& reporter) {
  return Planner(std::move(values), problem, latency, reporter).plan();
}

void suit_population(SettingValues& values, int evaluations) {
  if (values.at("population") == "auto")
    values["population"] = std::to_string(suited_population(evaluations, parse_settings(values)));
}

void require_room_for_founders(const Settings& settings) {
  if (std::ssize(settings.evolution.founders) <= settings.evolution.population) return;
  throw BadInput(fmt::format("start-from lists {} genomes; give a --population of at least that",
                             settings.evolution.founders.size()));
}

}  // namespace brood
