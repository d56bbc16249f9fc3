// Trains one network by a recipe, on one lane.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/device.h"
#include "engine/named_tensor.h"
#include "engine/recipe.h"

namespace brood {

/// With the data and the device, this decides every bit of the result.
struct TrainingTask {
  Architecture architecture;
  Recipe recipe;
  /// All genomes see the same batches; their initial weights also depend on the genome.
  std::uint64_t seed = 0;
};

/// Views of images on the lane's device.
struct TrainingData {
  ImageShape image;
  int classes = 0;
  Normalisation normalisation;
  ImageSpan training;
  std::vector<ImageSpan> scored;  ///< the sets to evaluate after the last epoch
  /// If given, each class's share of `training`. The classifier is then corrected to take them as equally
  /// common.
  std::vector<double> class_shares;
};

/// A training's schedule is cut into this many equal legs, or into single steps if it is shorter.
inline constexpr int training_legs = 32;

/// Gives the number of steps in which to cover a leg of `planned` steps, so that a training can be stretched
/// or squeezed while it runs. It is asked for every leg in order, also for those that a checkpoint has
/// covered, and must then repeat its answers.
using Pacer = std::function<std::int64_t(int leg, int legs, std::int64_t planned)>;

/// How a training is watched and stopped. Only `pacer` changes its result.
struct TrainingControl {
  Pacer pacer;
  std::function<void(double done)> on_progress;  ///< several times a second, on the lane's thread
  std::function<bool()> cancelled;               ///< asked as often
  bool keep_weights = false;

  /// If set, training goes on from this file when it exists, and writes it at each interval and when
  /// cancelled. The caller removes it once the outcome is stored.
  std::filesystem::path checkpoint;
  std::chrono::duration<double> checkpoint_interval{30};
};

enum class Status : std::uint8_t { ok, diverged, too_large, failed, not_converged };

/// "ok", "diverged", "too-large", "failed", or for a support vector machine "not-converged".
std::string to_string(Status status);
Status parse_status(std::string_view name);

/// The mean training loss of the leg that ended after that many epochs.
struct CurvePoint {
  double epochs = 0;
  double loss = 0;

  bool operator==(const CurvePoint&) const = default;
};

struct Outcome {
  Status status = Status::ok;
  std::string reason;                                  ///< empty when ok
  std::vector<double> accuracies;                      ///< one per scored set; empty unless ok
  std::vector<std::vector<std::int32_t>> predictions;  ///< the same, with a class for each image
  std::vector<CurvePoint> curve;                       ///< finite
  std::vector<NamedTensor> weights;                    ///< if ok and asked for
  double seconds = 0;                                  ///< of this call

  /// The mean training loss of the last quarter, if ok.
  double loss() const;
};

/// Thrown when `TrainingControl::cancelled` says so.
struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("interrupted") {}
};

/// The program that `train` will run, for its size and cost. It reads only the counts of the image spans, and
/// throws what `compile` throws.
Program compile_training(const TrainingTask& task, const TrainingData& data, const Target& target);

/// What goes wrong with this network alone is a status. Throws Cancelled; BadInput for an invalid task;
/// DeviceFault; and std::system_error if a checkpoint cannot be written. A checkpoint that is damaged or is
/// another task's is ignored, since training from the start gives the same result.
Outcome train(Lane& lane, const Target& target, const TrainingTask& task, const TrainingData& data,
              const TrainingControl& control = {});

}  // namespace brood
