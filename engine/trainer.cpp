#include "engine/trainer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <numeric>

#include "engine/checkpoint.h"
#include "engine/hash.h"
#include "engine/network.h"
#include "engine/slicer.h"
#include "engine/stopwatch.h"
#include "kernels/errors.h"

namespace brood {
namespace {

constexpr std::array<std::string_view, 5> status_names{"ok", "diverged", "too-large", "failed",
                                                       "not-converged"};

class Training {
 public:
  Training(Lane& lane, const Target& target, const TrainingTask& task, const TrainingData& data,
           const TrainingControl& control)
      : task_(task),
        data_(data),
        control_(control),
        network_(lane, compile_training(task, data, target),
                 hash_text(to_string(task.architecture), task.seed)),
        planned_steps_(task.recipe.steps(data.training.count)),
        legs_(static_cast<int>(std::min<std::int64_t>(training_legs, planned_steps_))),
        averaged_legs_(static_cast<int>(std::lround(task.recipe.averaging * static_cast<float>(legs_)))) {}

  Outcome run() {
    restore();
    network_.train(data_.training, 0);
    Outcome outcome;
    std::int64_t end = 0;
    for (int leg = 0; leg < legs_; ++leg) {
      const std::int64_t planned = place_of(leg + 1) - place_of(leg);
      const std::int64_t steps = control_.pacer ? control_.pacer(leg, legs_, planned) : planned;
      end += steps;
      if (leg == std::ssize(state_.losses) && !train_leg(leg, end - steps, end)) {
        return {.status = Status::diverged,
                .reason = fmt::format("the loss overflowed in epoch {}", std::ceil(epochs_of(step_))),
                .curve = outcome.curve};
      }
      outcome.curve.push_back({epochs_of(end), state_.losses[leg]});
    }
    // From here the weights are no longer those that a checkpoint must hold.
    adopt_average();
    if (!data_.class_shares.empty()) balance_classes();
    for (const ImageSpan& images : data_.scored) {
      outcome.accuracies.push_back(network_.evaluate(images, [this] {
        if (is_cancelled()) throw Cancelled();
      }));
      outcome.predictions.push_back(network_.predictions());
    }
    if (network_.diverged()) {
      return {.status = Status::diverged,
              .reason = "the outputs overflowed in evaluation",
              .curve = outcome.curve};
    }
    if (control_.keep_weights) outcome.weights = network_.weights();
    return outcome;
  }

 private:
  double epochs_of(std::int64_t steps) const {
    return static_cast<double>(steps) / task_.recipe.steps_per_epoch(data_.training.count);
  }

  /// In the schedule, of a leg's start.
  std::int64_t place_of(int leg) const { return planned_steps_ * leg / legs_; }

  /// Of steps [first, end). False if the network has diverged.
  bool train_leg(int leg, std::int64_t first, std::int64_t end) {
    const auto steps = static_cast<double>(end - first);
    if (control_.pacer) {
      const double pace = static_cast<double>(place_of(leg + 1) - place_of(leg)) / steps;
      network_.set_pace(static_cast<double>(place_of(leg)) - static_cast<double>(first) * pace, pace);
    }
    while (step_ < end) {
      const bool cancelled = is_cancelled();
      if (cancelled || since_saved_.seconds() >= control_.checkpoint_interval.count()) save();
      if (cancelled) throw Cancelled();
      step_ += slicer_.run_slice(end - step_, [this](int count) { network_.train(data_.training, count); });
      if (network_.diverged()) return false;
      if (control_.on_progress)
        control_.on_progress((leg + static_cast<double>(step_ - first) / steps) / legs_);
    }
    state_.losses.push_back(network_.take_mean_loss());
    if (averaged_legs_ > 1 && leg >= legs_ - averaged_legs_) {
      const std::vector<float> parameters = network_.parameters();
      state_.weight_sums.resize(parameters.size());
      std::ranges::transform(state_.weight_sums, parameters, state_.weight_sums.begin(), std::plus{});
    }
    return true;
  }

  /// The running statistics are averaged with the weights.
  void adopt_average() {
    if (state_.weight_sums.empty()) return;
    std::vector<float> means = state_.weight_sums;
    for (float& mean : means) mean /= static_cast<float>(averaged_legs_);
    network_.set_parameters(means);
  }

  /// Divides each class's probability by the share that training has taught the network to expect of it.
  void balance_classes() {
    const auto bias =
        std::ranges::find(network_.program().tensors, ParameterTensor::Role::bias, &ParameterTensor::role);
    const double smoothing = task_.recipe.label_smoothing;
    std::vector<float> parameters = network_.parameters();
    for (int label = 0; label < data_.classes; ++label) {
      const double share = data_.class_shares[label];
      if (share > 0)
        parameters[bias->first + label] -=
            static_cast<float>(std::log(std::lerp(share * data_.classes, 1.0, smoothing)));
    }
    network_.set_parameters(parameters);
  }

  bool is_cancelled() const { return control_.cancelled && control_.cancelled(); }

  /// The normalisation stands in for the data, and the program's sizes for its layout.
  std::string identity() const {
    const Program& program = network_.program();
    return fmt::format("{} {} {} {} {} {} {} {} {}", to_string(task_.architecture), to_string(task_.recipe),
                       task_.seed, data_.training.count, data_.classes, data_.normalisation.mean,
                       data_.normalisation.deviation, program.parameters, program.checkpoint_bytes);
  }

  void save() {
    if (control_.checkpoint.empty() || step_ == saved_step_) return;
    write_checkpoint(control_.checkpoint, identity(),
                     {state_.losses, state_.weight_sums, network_.snapshot()});
    saved_step_ = step_;
    since_saved_ = {};
  }

  void restore() {
    if (control_.checkpoint.empty()) return;
    std::optional<Checkpoint> checkpoint = read_checkpoint(control_.checkpoint, identity());
    if (!checkpoint) return;
    network_.restore(checkpoint->snapshot);
    state_ = {std::move(checkpoint->losses), std::move(checkpoint->weight_sums)};
    step_ = saved_step_ = network_.state().step;
  }

  const TrainingTask& task_;
  const TrainingData& data_;
  const TrainingControl& control_;
  Network network_;
  Slicer slicer_;
  std::int64_t planned_steps_;
  int legs_;
  int averaged_legs_;
  std::int64_t step_ = 0;
  Checkpoint state_;  ///< without the snapshot
  std::int64_t saved_step_ = 0;
  Stopwatch since_saved_;
};

}  // namespace

double Outcome::loss() const {
  const std::span last = std::span(curve).last((curve.size() + 3) / 4);
  const auto add = [](double sum, const CurvePoint& point) { return sum + point.loss; };
  return std::accumulate(last.begin(), last.end(), 0.0, add) / static_cast<double>(last.size());
}

std::string to_string(Status status) {
  return std::string(status_names.at(static_cast<std::size_t>(status)));
}

Status parse_status(std::string_view name) {
  const auto* const found = std::ranges::find(status_names, name);
  if (found == status_names.end()) throw BadInput(fmt::format("unknown status '{}'", name));
  return static_cast<Status>(found - status_names.begin());
}

Program compile_training(const TrainingTask& task, const TrainingData& data, const Target& target) {
  ProgramOptions options = program_options(task.recipe, data.training.count);
  options.image = data.image;
  options.classes = data.classes;
  options.normalisation = data.normalisation;
  options.seed = hash_text("batches", task.seed);
  for (const ImageSpan& images : data.scored)
    options.evaluation_images = std::max(options.evaluation_images, images.count);
  return compile(task.architecture, options, target);
}

Outcome train(Lane& lane, const Target& target, const TrainingTask& task, const TrainingData& data,
              const TrainingControl& control) {
  const Stopwatch stopwatch;
  Outcome outcome;
  try {
    outcome = Training(lane, target, task, data, control).run();
  } catch (const OutOfMemory& error) {
    outcome = {Status::too_large, error.what()};
  } catch (const std::bad_alloc&) {
    outcome = {Status::too_large, "the host ran out of memory"};
  } catch (const Unsupported& error) {
    outcome = {Status::failed, error.what()};
  }
  outcome.seconds = stopwatch.seconds();
  return outcome;
}

}  // namespace brood
