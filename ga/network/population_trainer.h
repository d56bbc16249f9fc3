// Scores networks by training many of them at once.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/data/data_set.h"
#include "ga/genetic/individual.h"
#include "ga/hardware.h"
#include "ga/network/cost.h"
#include "ga/network/resident_data.h"
#include "ga/network/settings.h"
#include "ga/scheduler.h"
#include "ga/store/sitting.h"

namespace brood {

class PopulationTrainer {
 public:
  using OnProgress = std::function<void(double done)>;

  /// `settings` are planned. Trains on `split.training` and scores on `split.validation`; it never looks at
  /// the test set. Long trainings keep checkpoints in the folder, unless that is empty.
  PopulationTrainer(const Hardware& hardware, const DataSet& data, const Split& split,
                    const Settings& settings, std::filesystem::path checkpoint_folder = {});

  /// A digest of everything but the genome that decides a score: images, recipe, amount of training and seed.
  const std::string& conditions() const { return conditions_; }

  /// Calls `on_score` once for each distinct genome, as it ends. No callback runs twice at once.
  /// Throws DeviceFault, or whatever a callback throws; unfinished genomes then get no score.
  void train(std::vector<std::string> genomes, const OnScore& on_score, const OnProgress& on_progress);

  struct Part {
    PopulationTrainer* trainer;
    std::vector<std::string> genomes;
    OnScore on_score;
  };

  /// `train` for several trainers on the same hardware, whose genomes share its lanes. Name the same trainers
  /// in the same order each time.
  static void train_together(const std::vector<Part>& parts, const OnProgress& on_progress);

 private:
  struct Batch;

  void add_jobs(std::vector<std::string> genomes, const OnScore& on_score, Batch& batch) const;
  Job make_job(const std::string& genome, const TrainingTask& task, const Program& program,
               std::optional<double> latency, const OnScore& on_score, Batch& batch) const;

  Score score_of(const Outcome& outcome, const Architecture& architecture, Score score) const;

  Settings settings_;
  Problem problem_;
  Recipe recipe_;
  Device& first_device_;
  std::vector<std::int32_t> validation_labels_;
  std::filesystem::path checkpoint_folder_;
  std::string conditions_;
  DeviceInfo device_info_;
  std::vector<Target> targets_;
  std::vector<ResidentData> resident_;
  std::int64_t image_bytes_ = 0;  ///< on each device
  std::vector<DeviceShare> shares_;
  std::unique_ptr<Scheduler> scheduler_;  ///< made on first use, when all that share the memory are known
};

}  // namespace brood
