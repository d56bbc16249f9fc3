#include "ga/network/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ga/network/forecast.h"
#include "ga/network/population_trainer.h"
#include "ga/network/preparation.h"

namespace brood {
namespace {

/// Thrown through the trainings that are running when the final training can wait no longer.
struct OutOfTime : std::exception {};

/// The fittest, best first.
Population leaders(Population population, int count) {
  std::erase_if(population, [](const Individual& one) { return !one.score.fitness; });
  std::ranges::stable_sort(population, ranks_before, &Individual::score);
  population.resize(std::min<std::size_t>(population.size(), count));
  return population;
}

class NetworkSearch {
 public:
  explicit NetworkSearch(const RunContext& run)
      : run_(run),
        problem_(problem_of(run.settings, run.data, run.hardware)),
        timed_(run.settings.time_budget > 0) {
    if (!timed_) return;
    const Forecast work = forecast(run.settings, problem_, std::nullopt);
    const double start = run.store.phases().front().second;
    const double left = run.settings.time_budget - start;
    const double final_share = std::clamp(work.final_training / run.settings.work, 0.2, 1.0);
    generations_end_ = start + left * std::max(1 - final_share - work.race / run.settings.work, 0.01);
    search_end_ = start + left * (1 - final_share / 2);
  }

  Individual winner() {
    if (!timed_ || run_.store.fact("search_cut").empty()) {
      try {
        evolve_networks();
        return race();
      } catch (const OutOfTime&) {
        run_.clock.charge(phase_);
        run_.store.set_fact("search_cut", std::to_string(rounds_ended_));
        run_.reporter.note("the search is behind its plan, so it stops here");
      }
    }
    const int rounds = std::stoi(run_.store.fact("search_cut"));
    const Population fittest =
        leaders(rounds > 0 ? run_.store.rounds().at(rounds - 1).entrants : run_.store.history(), 1);
    return fittest.empty() ? Individual{first_population(run_.settings, problem_).front()} : fittest.front();
  }

 private:
  void evolve_networks() {
    const Settings& settings = run_.settings;
    PopulationTrainer trainer(run_.hardware, run_.data, run_.store.split(), settings,
                              run_.store.checkpoint_folder());
    Evolution evolution = settings.evolution;
    evolution.goes_on = [this](int generation) { return has_time_for(generation); };
    const auto evaluate = [&](Population& newborn) {
      const int generation = newborn.front().generation;
      run_.store.add_newborn(trainer.conditions(), newborn);
      score(newborn, trainer, [&](double done) {
        return std::max((generation + done) / evolution.generations,
                        timed_ ? std::min(run_.clock.seconds() / generations_end_, 1.0) : 0);
      });
      if (generation == 0) require_a_success(newborn);
      failures_ = std::ranges::count_if(newborn, [](const Individual& one) { return !one.score.fitness; });
    };
    const Generation last =
        evolve(NetworkSpecies(settings.space, problem_.image, problem_.classes), evolution, evaluate,
               [this](const Generation& generation) { observe(generation); });
    if (last.index + 1 == evolution.generations) return;
    if (!out_of_generations_) run_.reporter.note("stopping early: nothing new can be bred");
    if (timed_) run_.store.set_setting("generations", std::to_string(last.index + 1));
  }

  bool has_time_for(int generation) {
    if (!timed_ || generation < run_.store.generations_begun()) return true;
    // Time within half a generation of the plan is near enough.
    out_of_generations_ = run_.clock.seconds() + last_scoring_seconds_ / 2 > generations_end_;
    return !out_of_generations_;
  }

  void observe(const Generation& generation) {
    run_.store.add_generation(generation);
    const Individual& best = generation.best;
    const int to_go = run_.settings.evolution.generations - generation.index - 1;
    run_.reporter.note(fmt::format("generation {}{}: best {:.4f} {}{}", generation.index,
                                   timed_ ? "" : fmt::format(" ({} to go)", to_go),
                                   best.score.fitness.value(), best.genome,
                                   failures_ > 0 ? fmt::format("; {} failed", failures_) : ""));
  }

  /// Each round has a seed of its own, and so other weights, batches and validation images.
  Individual race() {
    phase_ = "race";
    Population field = leaders(run_.store.history(), std::max(run_.settings.finalists, 1));
    for (const RaceRound& round : race_rounds(run_.settings)) {
      Population entrants = leaders(field, round.entrants);
      if (entrants.size() < 2) break;
      Settings settings = run_.settings;
      settings.seed = settings.split.seed = RandomStream(settings.seed, "race", rounds_ended_).bits();
      settings.split.validation_limit = static_cast<int>(std::min<double>(
          settings.split.validation_limit * round.epochs / settings.epochs, run_.data.training->count()));
      settings.epochs = round.epochs;
      settings.max_latency = 0;
      Reporter silent;
      PopulationTrainer trainer(run_.hardware, run_.data, split_for_evaluation(settings, run_.data, silent),
                                settings, run_.store.checkpoint_folder());
      run_.store.add_round(rounds_ended_, trainer.conditions(), round.epochs, entrants);
      score(entrants, trainer, [](double done) { return done; });
      const Population finishers = leaders(entrants, round.entrants);
      if (finishers.empty()) break;
      field = finishers;
      ++rounds_ended_;
      run_.reporter.note(fmt::format("race, round {}: {} genomes for {:.3g} epochs: best {:.4f} {}",
                                     rounds_ended_, entrants.size(), round.epochs,
                                     field.front().score.fitness.value(), field.front().genome));
    }
    return field.front();
  }

  /// `progress` turns the share of these trainings that is done into that of the phase.
  void score(Population& population, PopulationTrainer& trainer,
             const std::function<double(double)>& progress) {
    const Stopwatch stopwatch;
    const auto train = [&](const std::vector<std::string>& genomes, const OnScore& on_score) {
      const auto store_score = [&](const std::string& genome, const Score& result) {
        run_.clock.charge(phase_);
        on_score(genome, result);
      };
      trainer.train(genomes, store_score, [&](double done) {
        if (timed_ && run_.clock.seconds() > search_end_) throw OutOfTime();
        run_.reporter.progress(phase_ == "race" ? "racing" : "searching", progress(done));
      });
    };
    score_or_look_up(population, run_.store, trainer.conditions(), train);
    last_scoring_seconds_ = stopwatch.seconds();
  }

  const RunContext& run_;
  Problem problem_;
  bool timed_;
  double generations_end_ = 0;  ///< on the run's clock, as planned
  double search_end_ = 0;       ///< on the run's clock, at the latest
  std::string phase_ = "search";
  int rounds_ended_ = 0;
  double last_scoring_seconds_ = 0;
  bool out_of_generations_ = false;
  std::int64_t failures_ = 0;
};

}  // namespace

Individual search_networks(const RunContext& run) { return NetworkSearch(run).winner(); }

}  // namespace brood
