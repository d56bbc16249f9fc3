#include "engine/recipe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/errors.h"

namespace brood {
namespace {

constexpr std::array<std::string_view, 3> shape_names{"steps", "linear", "cosine"};

/// In a very short training several knots fall on one step, and the first stands.
void add_knot(Schedule& schedule, std::int64_t step, double rate) {
  if (schedule.knots > 0 && step <= schedule.step[schedule.knots - 1]) return;
  schedule.step[schedule.knots] = step;
  schedule.rate[schedule.knots] = static_cast<float>(rate);
  ++schedule.knots;
}

Schedule stepped_schedule(double peak, std::int64_t steps) {
  constexpr int paper_epochs = 350;
  constexpr std::array first_epochs{0, 1, 149, 249, paper_epochs};
  constexpr std::array shares{0.1, 1.0, 0.1, 0.01};
  const auto first_step = [&](std::size_t stage) {
    return (steps * first_epochs[stage] + paper_epochs - 1) / paper_epochs;
  };
  Schedule schedule;
  for (std::size_t stage = 0; stage < shares.size(); ++stage) {
    add_knot(schedule, first_step(stage), peak * shares[stage]);
    add_knot(schedule, first_step(stage + 1) - 1, peak * shares[stage]);
  }
  return schedule;
}

/// Neither the first step nor the last has a rate of zero.
Schedule decaying_schedule(const Recipe& recipe, std::int64_t steps) {
  const std::int64_t peak_step =
      std::min<std::int64_t>(std::llround(recipe.warmup * static_cast<double>(steps)), steps - 1);
  Schedule schedule;
  add_knot(schedule, 0, recipe.rate / static_cast<double>(peak_step + 1));
  const int pieces = recipe.schedule == ScheduleShape::cosine ? Schedule::max_knots - 2 : 1;
  const std::int64_t decay_steps = steps - peak_step;
  for (int piece = 0; piece <= pieces; ++piece) {
    const std::int64_t done = decay_steps * piece / pieces;
    const double angle = std::numbers::pi * static_cast<double>(done) / static_cast<double>(decay_steps);
    add_knot(schedule, peak_step + done, recipe.rate * (1 + std::cos(angle)) / 2);
  }
  return schedule;
}

template <class Number>
void require_range(std::string_view setting, Number value, Number lowest, Number highest) {
  if (value >= lowest && value <= highest) return;
  throw BadInput(fmt::format("{} must be from {} to {}, not {}", setting, lowest, highest, value));
}

}  // namespace

ScheduleShape parse_schedule_shape(std::string_view name) {
  const auto* const found = std::ranges::find(shape_names, name);
  if (found == shape_names.end()) {
    throw BadInput(fmt::format("unknown schedule '{}'; choose from {}", name, fmt::join(shape_names, ", ")));
  }
  return static_cast<ScheduleShape>(found - shape_names.begin());
}

std::string to_string(ScheduleShape shape) {
  return std::string(shape_names.at(static_cast<std::size_t>(shape)));
}

std::int64_t Recipe::steps(int images) const {
  return std::max<std::int64_t>(std::llround(epochs * steps_per_epoch(images)), 1);
}

void validate(const Recipe& recipe) {
  require_range("the batch", recipe.batch, 1, max_batch);
  require_range("the epochs", recipe.epochs, 1e-6, 1e7);
  if (!(recipe.rate > 0) || !std::isfinite(recipe.rate)) {
    throw BadInput(fmt::format("the learning rate must be a positive number, not {}", recipe.rate));
  }
  require_range("the warm-up share", recipe.warmup, 0.0F, 1.0F);
  require_range("the momentum", recipe.momentum, 0.0F, 0.999F);
  require_range("the weight decay", recipe.weight_decay, 0.0F, 1.0F);
  require_range("the label smoothing", recipe.label_smoothing, 0.0F, 0.99F);
  require_range("the padding", recipe.padding, 0, 1024);
  require_range("the cutout", recipe.cutout, 0, 4096);
  require_range("Muon's rate", recipe.muon_rate, 0.0F, 10.0F);
  require_range("Muon's momentum", recipe.muon_momentum, 0.0F, 0.999F);
  require_range("the share that is averaged", recipe.averaging, 0.0F, 1.0F);
}

std::string to_string(const Recipe& recipe) {
  // The binding stops compiling when a field is added, so that none is left out of a key.
  const auto& [batch, epochs, rate, schedule, warmup, momentum, nesterov, weight_decay, decay_norms,
               label_smoothing, padding, flip, cutout, alternate_flips, muon_rate, muon_momentum, averaging] =
      recipe;
  return fmt::format(
      "batch={} epochs={} rate={} schedule={} warmup={} momentum={} nesterov={} weight-decay={} "
      "decay-norms={} label-smoothing={} padding={} flip={} cutout={} alternate-flips={} muon-rate={} "
      "muon-momentum={} averaging={}",
      batch, epochs, rate, to_string(schedule), warmup, momentum, nesterov, weight_decay, decay_norms,
      label_smoothing, padding, flip, cutout, alternate_flips, muon_rate, muon_momentum, averaging);
}

ProgramOptions program_options(const Recipe& recipe, int images) {
  validate(recipe);
  if (images < 1) throw BadInput("there are no images to train on");
  const std::int64_t steps = recipe.steps(images);
  const Flip flip = recipe.alternate_flips ? Flip::alternating : Flip::random;
  return {.batch = recipe.batch_for(images),
          .padding = recipe.padding,
          .flip = recipe.flip ? flip : Flip::never,
          .cutout = recipe.cutout,
          .schedule = recipe.schedule == ScheduleShape::steps ? stepped_schedule(recipe.rate, steps)
                                                              : decaying_schedule(recipe, steps),
          .momentum = recipe.momentum,
          .weight_decay = recipe.weight_decay,
          .nesterov = recipe.nesterov,
          .decay_norms = recipe.decay_norms,
          .label_smoothing = recipe.label_smoothing,
          .muon_share = recipe.muon_rate / recipe.rate,
          .muon_momentum = recipe.muon_momentum};
}

}  // namespace brood
