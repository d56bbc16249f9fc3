#include "ga/network/population_trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "engine/hash.h"
#include "engine/inference/latency.h"
#include "ga/network/forecast.h"
#include "ga/network/preparation.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// Evenly spaced, so that data sorted by class keeps its proportions.
std::vector<int> thinned(const std::vector<int>& indices, double share) {
  constexpr std::size_t least = 2;
  const auto wanted = static_cast<std::size_t>(std::ceil(share * static_cast<double>(indices.size())));
  std::vector<int> kept(std::min(std::max(wanted, least), indices.size()));
  for (std::size_t place = 0; place < kept.size(); ++place)
    kept[place] = indices[place * indices.size() / kept.size()];
  return kept;
}

}  // namespace

/// What the jobs of one call to `train` share.
struct PopulationTrainer::Batch {
  const OnProgress& on_progress;
  std::vector<Job> jobs;
  double cost = 0;
  std::map<std::size_t, double> cost_done;  ///< by job
  double all_cost_done = 0;
  std::mutex progress_mutex;
  std::mutex score_mutex;  ///< apart, so that a slow disk does not hold up the lanes that are still training

  void advance(std::size_t job, double done) {
    const std::lock_guard lock(progress_mutex);
    all_cost_done += done - std::exchange(cost_done[job], done);
    on_progress(all_cost_done / cost);
  }

  void finish(const OnScore& on_score, const std::string& genome, const Score& score) {
    const std::lock_guard lock(score_mutex);
    on_score(genome, score);
  }
};

PopulationTrainer::PopulationTrainer(const Hardware& hardware, const DataSet& data, const Split& split,
                                     const Settings& settings, std::filesystem::path checkpoint_folder)
    : settings_(settings),
      problem_(problem_of(settings, data, hardware)),
      first_device_(hardware.first()),
      checkpoint_folder_(std::move(checkpoint_folder)),
      device_info_(hardware.first().info()) {
  // Less than an epoch needs only some of the images.
  const auto training =
      std::make_shared<const ImageSet>(subset(*data.training, thinned(split.training, settings.epochs)));
  const auto validation = std::make_shared<const ImageSet>(subset(*data.training, split.validation));
  validation_labels_ = validation->labels;
  recipe_ = settings.evaluation_recipe(std::max(settings.epochs, 1.0), training->count(), training->shape);
  conditions_ = fmt::format(
      "{:016x}", hash_text(fmt::format("{} {} {} {}", fingerprint(*training), fingerprint(*validation),
                                       to_string(recipe_), settings.seed)));
  image_bytes_ = (training->count() + validation->count()) * training->shape.values();
  for (const auto& device : hardware.devices) {
    targets_.push_back(device->target(Sharing::population));
    resident_.emplace_back(*device, data.classes(), training, validation, settings.balanced);
    shares_.push_back({device.get(), hardware.lanes_on(*device), resident_.back().free_bytes()});
  }
}

Score PopulationTrainer::score_of(const Outcome& outcome, const Architecture& architecture,
                                  Score score) const {
  score.status = outcome.status;
  score.seconds = outcome.seconds;
  score.cause = outcome.reason;
  if (outcome.status != Status::ok) return score;
  const double accuracy = accuracy_of(outcome, validation_labels_, settings_.balanced);
  score.accuracy = accuracy;
  score.fitness = fitness_of(accuracy, settings_, problem_, work_per_image(architecture, problem_));
  score.loss = outcome.loss();
  return score;
}

Job PopulationTrainer::make_job(const std::string& genome, const TrainingTask& task, const Program& program,
                                std::optional<double> latency, const OnScore& on_score, Batch& batch) const {
  const Score unscored{.status = Status::too_large,
                       .parameters = program.trainable_parameters(),
                       .flops = program.flops(),
                       .latency = latency};
  const double cost = estimated_cost(program, device_info_);
  const std::size_t number = batch.jobs.size();
  const auto run = [=, this, &on_score, &batch](Lane& lane, int device, const std::stop_token& stop) {
    TrainingControl control;
    control.cancelled = [&] { return stop.stop_requested(); };
    control.on_progress = [&](double done) { batch.advance(number, cost * done); };
    if (!checkpoint_folder_.empty())
      control.checkpoint = checkpoint_folder_ / fmt::format("{:016x}", hash_text(genome));
    control.checkpoint_interval = std::chrono::duration<double>(settings_.checkpoint_seconds);

    const Outcome outcome = brood::train(lane, targets_[device], task, resident_[device].data(), control);
    // Its neighbours may be to blame, so the scheduler decides.
    if (outcome.status == Status::too_large) throw OutOfMemory(outcome.reason);
    batch.finish(on_score, genome, score_of(outcome, task.architecture, unscored));
    if (!control.checkpoint.empty()) std::filesystem::remove(control.checkpoint);
  };
  const auto turn_away = [=, &on_score, &batch](const std::string& cause) {
    Score score = unscored;
    score.cause = cause;
    batch.finish(on_score, genome, score);
    batch.advance(number, cost);
  };
  batch.cost += cost;
  return {cost, program.arena_bytes, run, turn_away};
}

void PopulationTrainer::add_jobs(std::vector<std::string> genomes, const OnScore& on_score,
                                 Batch& batch) const {
  std::ranges::sort(genomes);
  genomes.erase(std::unique(genomes.begin(), genomes.end()), genomes.end());
  for (const std::string& genome : genomes) {
    const TrainingTask task{parse_architecture(genome), recipe_, settings_.seed};
    try {
      const Program program = compile_training(task, resident_.front().data(), targets_.front());
      std::optional<double> latency;
      if (settings_.max_latency > 0 && program.arena_bytes <= resident_.front().free_bytes())
        latency = measure_latency(task.architecture, problem_.image, problem_.classes, first_device_);
      if (latency > settings_.max_latency) {
        on_score(genome, {.status = Status::too_large,
                          .parameters = program.trainable_parameters(),
                          .flops = program.flops(),
                          .cause = "it is slower than max-latency",
                          .latency = latency});
      } else {
        batch.jobs.push_back(make_job(genome, task, program, latency, on_score, batch));
      }
    } catch (const OutOfMemory& error) {
      on_score(genome, {.status = Status::too_large, .cause = error.what()});
    } catch (const Unsupported& error) {
      on_score(genome, {.status = Status::failed, .cause = error.what()});
    }
  }
}

void PopulationTrainer::train(std::vector<std::string> genomes, const OnScore& on_score,
                              const OnProgress& on_progress) {
  train_together({{this, std::move(genomes), on_score}}, on_progress);
}

void PopulationTrainer::train_together(const std::vector<Part>& parts, const OnProgress& on_progress) {
  PopulationTrainer& first = *parts.at(0).trainer;
  if (!first.scheduler_) {
    for (DeviceShare& share : first.shares_) {
      for (const Part& other : std::span(parts).subspan(1)) share.memory_bytes -= other.trainer->image_bytes_;
    }
    first.scheduler_ = std::make_unique<Scheduler>(first.shares_);
  }
  Batch batch{on_progress};
  for (const Part& part : parts) part.trainer->add_jobs(part.genomes, part.on_score, batch);
  first.scheduler_->run(std::move(batch.jobs));
}

}  // namespace brood
