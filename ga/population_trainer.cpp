#include "ga/population_trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "engine/hash.h"
#include "ga/cost.h"
#include "kernels/errors.h"

namespace brood {

/// What the jobs of one call to `train` share.
struct PopulationTrainer::Batch {
  const OnScore& on_score;
  const OnProgress& on_progress;
  double cost = 0;
  std::map<std::string, double> cost_done;
  std::mutex progress_mutex;
  std::mutex score_mutex;  ///< apart, so that a slow disk does not hold up the lanes that are still training

  void advance(const std::string& genome, double done) {
    const std::lock_guard lock(progress_mutex);
    cost_done[genome] = done;
    double sum = 0;
    for (const auto& [name, part] : cost_done) sum += part;
    on_progress(sum / cost);
  }

  void finish(const std::string& genome, const Score& score) {
    const std::lock_guard lock(score_mutex);
    on_score(genome, score);
  }
};

PopulationTrainer::PopulationTrainer(const Hardware& hardware, const DataSet& data, const Split& split,
                                     const Settings& settings, std::filesystem::path checkpoint_folder)
    : settings_(settings),
      checkpoint_folder_(std::move(checkpoint_folder)),
      device_info_(hardware.first().info()) {
  const auto training = std::make_shared<const ImageSet>(subset(*data.training, split.training));
  const auto validation = std::make_shared<const ImageSet>(subset(*data.training, split.validation));
  conditions_ = fmt::format(
      "{:016x}", hash_text(fmt::format("{} {} {} {}", fingerprint(*training), fingerprint(*validation),
                                       to_string(settings.recipe), settings.seed)));
  std::vector<DeviceShare> shares;
  for (const auto& device : hardware.devices) {
    targets_.push_back(device->target(Sharing::population));
    resident_.emplace_back(*device, data.classes(), training, validation);
    shares.push_back({device.get(), hardware.lanes_on(*device), resident_.back().free_bytes()});
  }
  scheduler_ = std::make_unique<Scheduler>(shares);
}

Job PopulationTrainer::make_job(const std::string& genome, const TrainingTask& task, const Program& program,
                                Batch& batch) const {
  const Score unscored{
      .status = Status::too_large, .parameters = program.trainable_parameters(), .flops = program.flops()};
  const double cost = estimated_cost(program, device_info_);
  const auto run = [=, this, &batch](Lane& lane, int device, const std::stop_token& stop) {
    TrainingControl control;
    control.cancelled = [&] { return stop.stop_requested(); };
    control.on_progress = [&](double done) { batch.advance(genome, cost * done); };
    if (!checkpoint_folder_.empty())
      control.checkpoint = checkpoint_folder_ / fmt::format("{:016x}", hash_text(genome));
    control.checkpoint_interval = std::chrono::duration<double>(settings_.checkpoint_seconds);

    const Outcome outcome = brood::train(lane, targets_[device], task, resident_[device].data(), control);
    // Its neighbours may be to blame, so the scheduler decides.
    if (outcome.status == Status::too_large) throw OutOfMemory(outcome.reason);
    Score score = unscored;
    score.status = outcome.status;
    score.seconds = outcome.seconds;
    score.cause = outcome.reason;
    if (outcome.status == Status::ok) {
      score.fitness = score.accuracy = outcome.accuracies.front();
      score.loss = outcome.loss();
    }
    batch.advance(genome, cost);
    batch.finish(genome, score);
    if (!control.checkpoint.empty()) std::filesystem::remove(control.checkpoint);
  };
  const auto turn_away = [=, &batch](const std::string& cause) {
    Score score = unscored;
    score.cause = cause;
    batch.advance(genome, cost);
    batch.finish(genome, score);
  };
  batch.cost += cost;
  return {cost, program.arena_bytes, run, turn_away};
}

void PopulationTrainer::train(std::vector<std::string> genomes, const OnScore& on_score,
                              const OnProgress& on_progress) {
  std::ranges::sort(genomes);
  genomes.erase(std::unique(genomes.begin(), genomes.end()), genomes.end());
  Batch batch{on_score, on_progress};
  std::vector<Job> jobs;
  for (const std::string& genome : genomes) {
    const TrainingTask task{parse_architecture(genome), settings_.recipe, settings_.seed};
    try {
      jobs.push_back(
          make_job(genome, task, compile_training(task, resident_.front().data(), targets_.front()), batch));
    } catch (const OutOfMemory& error) {
      on_score(genome, {.status = Status::too_large, .cause = error.what()});
    } catch (const Unsupported& error) {
      on_score(genome, {.status = Status::failed, .cause = error.what()});
    }
  }
  scheduler_->run(std::move(jobs));
}

}  // namespace brood
