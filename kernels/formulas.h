// The per-channel and per-parameter arithmetic that both devices share.
#pragma once

#include <cmath>

#include "kernels/ops.h"

namespace brood {

inline constexpr float norm_epsilon = 1e-5F;
inline constexpr float norm_momentum = 0.1F;

// Fixed-point units. The mean square of fp16 values is below 2^32, and their mean below 2^16.
inline constexpr double moment_unit = 0x1p30;
inline constexpr double gradient_unit = 0x1p42;
inline constexpr double loss_unit = 0x1p24;

/// Whether a value times its unit can be added to a sum; false for NaN. Whoever meets one that cannot sets
/// the state's `diverged` (moments, loss) or `gradient_overflow` (gradient sums) and adds nothing.
BROOD_SHARED bool fits_fixed(double units) { return fabs(units) < 0x1p62; }
BROOD_SHARED std::int64_t to_fixed(double units) { return llrint(units); }

BROOD_SHARED bool is_finite(float value) { return fabsf(value) <= 0x1.fffffep127F; }

BROOD_SHARED double mean_of(SumPair moments) { return static_cast<double>(moments.first) / moment_unit; }

/// Biased. In double, because the two terms cancel.
BROOD_SHARED double variance_of(SumPair moments) {
  const double mean = mean_of(moments);
  return fmax(static_cast<double>(moments.second) / moment_unit - mean * mean, 0.0);
}

/// x̂ = (x − mean) · inverse_deviation
struct Standardiser {
  float mean;
  float inverse_deviation;
};

BROOD_SHARED Standardiser standardiser(float mean, float variance) {
  return {mean, 1.0F / sqrtf(variance + norm_epsilon)};
}

BROOD_SHARED Standardiser standardiser(char* arena, Offset moments, int channel) {
  const SumPair sums = at<SumPair>(arena, moments)[channel];
  return standardiser(static_cast<float>(mean_of(sums)), static_cast<float>(variance_of(sums)));
}

/// scale · (x − mean) + shift: a·x + b, centred so that a near-constant channel does not cancel.
struct Affine {
  float mean;
  float scale;
  float shift;
};

BROOD_SHARED Affine affine(char* arena, const Norm& norm, int channel) {
  const Standardiser x = norm.moments != absent
                             ? standardiser(arena, norm.moments, channel)
                             : standardiser(at<float>(arena, norm.running_mean)[channel],
                                            at<float>(arena, norm.running_variance)[channel]);
  return {x.mean, at<float>(arena, norm.gamma)[channel] * x.inverse_deviation,
          at<float>(arena, norm.beta)[channel]};
}

/// gain · g + value(x): batch norm's backward pass, A·g + B·x + C.
struct Correction {
  float gain;
  Affine value;
};

BROOD_SHARED Correction correction(char* arena, const Gradient& gradient, int channel) {
  const Standardiser x = standardiser(arena, gradient.moments, channel);
  const SumPair sums = at<SumPair>(arena, gradient.sums)[channel];
  const float gain =
      gradient.gamma != absent ? at<float>(arena, gradient.gamma)[channel] * x.inverse_deviation : 1.0F;
  const auto mean_g = static_cast<float>(static_cast<double>(sums.first) / gradient_unit);
  const auto mean_gx = static_cast<float>(static_cast<double>(sums.second) / gradient_unit);
  return {gain, {x.mean, -gain * mean_gx * x.inverse_deviation, -gain * mean_g}};
}

/// What `Collect` writes for entry `index` of a segment whose source is SumPairs.
BROOD_SHARED float collect_sums(char* arena, const Segment& segment, int index, float loss_scale) {
  const SumPair sums = at<SumPair>(arena, segment.source)[index];
  const double rows = segment.rows;
  if (segment.kind == Segment::Kind::mean) return static_cast<float>(mean_of(sums));
  if (segment.kind == Segment::Kind::variance) {
    return static_cast<float>(variance_of(sums) * rows / fmax(rows - 1, 1.0));
  }
  const std::int64_t mean = segment.kind == Segment::Kind::first_sums ? sums.first : sums.second;
  return static_cast<float>(static_cast<double>(mean) / gradient_unit * rows / loss_scale);
}

BROOD_SHARED float learning_rate(const Schedule& schedule, const StepState& state) {
  const double step = state.schedule_origin + static_cast<double>(state.step) * state.schedule_pace;
  if (step <= static_cast<double>(schedule.step[0])) return schedule.rate[0];
  for (int knot = 1; knot < schedule.knots; ++knot) {
    if (step > static_cast<double>(schedule.step[knot])) continue;
    const float along = static_cast<float>(step - static_cast<double>(schedule.step[knot - 1])) /
                        static_cast<float>(schedule.step[knot] - schedule.step[knot - 1]);
    return schedule.rate[knot - 1] + along * (schedule.rate[knot] - schedule.rate[knot - 1]);
  }
  return schedule.rate[schedule.knots - 1];
}

/// Returns the parameter after one SGD step.
BROOD_SHARED float descend(const Update& op, float rate, float decay, float parameter, float gradient,
                           float& velocity) {
  gradient += decay * parameter;
  velocity = op.momentum * velocity + gradient;
  return parameter - rate * (op.nesterov ? gradient + op.momentum * velocity : velocity);
}

BROOD_SHARED float track(float running, float batch) { return running + norm_momentum * (batch - running); }

/// The loss scale halves on overflow and doubles after a quiet stretch. Gradients that overflow with no
/// scale left to give up mean that the network has diverged.
BROOD_SHARED void advance(StepState& state, bool training) {
  constexpr int quiet_stretch = 1000;
  constexpr float smallest_scale = 0x1p-4F;
  constexpr float largest_scale = 0x1p16F;
  if (!training) {
    ++state.evaluation_batch;
    return;
  }
  ++state.step;
  if (state.gradient_overflow != 0) {
    state.gradient_overflow = 0;
    state.steps_since_overflow = 0;
    if (state.loss_scale <= smallest_scale) state.diverged = 1;
    state.loss_scale = fmaxf(state.loss_scale / 2, smallest_scale);
  } else if (++state.steps_since_overflow == quiet_stretch) {
    state.steps_since_overflow = 0;
    state.loss_scale = fminf(state.loss_scale * 2, largest_scale);
  }
}

}  // namespace brood
