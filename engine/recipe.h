// How a network is trained.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/program/program.h"

namespace brood {

inline constexpr int max_batch = 16384;

enum class ScheduleShape : std::uint8_t {
  steps,   ///< rate/10 in epoch 0, rate from 1, rate/10 from 149 and rate/100 from 249, of 350; scaled to fit
  linear,  ///< a warm-up, then a straight line to zero
  cosine,  ///< a warm-up, then half a cosine to zero
};

/// Throws BadInput, listing the names.
ScheduleShape parse_schedule_shape(std::string_view name);
std::string to_string(ScheduleShape shape);

struct Recipe {
  int batch = 128;
  double epochs = 1;
  float rate = 0.1F;  ///< at its peak
  ScheduleShape schedule = ScheduleShape::linear;
  float warmup = 0.2F;  ///< share of the steps; not used by `steps`
  float momentum = 0.9F;
  bool nesterov = false;
  float weight_decay = 5e-4F;
  bool decay_norms = true;  ///< whether norms and the bias decay too
  float label_smoothing = 0;
  int padding = 0;  ///< pixels added on each side before a random crop
  bool flip = false;
  int cutout = 0;                ///< side of the square blanked in each image
  bool alternate_flips = false;  ///< each image is mirrored in every second epoch, not at random
  float muon_rate = 0;           ///< at its peak; 0 leaves the convolutions to SGD
  float muon_momentum = 0.8F;
  float averaging = 0;  ///< share of the training, at its end, over which the weights are averaged

  bool operator==(const Recipe&) const = default;

  int batch_for(int images) const { return images < batch ? images : batch; }
  /// An epoch is whole batches; the images left over differ from epoch to epoch.
  int steps_per_epoch(int images) const { return images / batch_for(images); }
  /// At least 1.
  std::int64_t steps(int images) const;
};

/// Throws BadInput, naming the setting that is out of range.
void validate(const Recipe& recipe);

/// Every field, exactly: equal texts mean equal recipes, so it can be part of a key.
std::string to_string(const Recipe& recipe);

/// The options that the recipe decides, for a training set of `images`. The shape, the classes, the
/// normalisation, the seed and `evaluation_images` are left to the caller.
ProgramOptions program_options(const Recipe& recipe, int images);

}  // namespace brood
