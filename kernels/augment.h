// Which image fills each place of a batch, and how it is altered. The same on both devices.
#pragma once

#include "kernels/ops.h"
#include "kernels/random.h"

namespace brood {

struct Sample {
  int image = -1;  ///< -1 past the end of the set: all zeros
  int shift_y = 0;
  int shift_x = 0;
  bool mirrored = false;
  int cut_top = 0;
  int cut_left = 0;
  int cut_side = 0;
};

/// An epoch is count / batch whole batches of a fresh permutation, so training needs count >= batch.
BROOD_SHARED Sample draw_sample(const Augment& op, const StepState& state, int count, int place) {
  const int batch = op.extent.batch;
  Sample sample;
  if (!op.training) {
    const std::int64_t image = state.evaluation_batch * batch + place;
    if (image < count) sample.image = static_cast<int>(image);
    return sample;
  }
  const int steps_per_epoch = count / batch;
  const std::int64_t epoch = state.step / steps_per_epoch;
  const std::uint64_t epoch_key = random_bits(op.seed, epoch);
  const int position = static_cast<int>(state.step % steps_per_epoch) * batch + place;
  sample.image = permute(random_bits(epoch_key, 0), position, count);
  const std::uint64_t key = random_bits(epoch_key, position + 1);
  sample.shift_y = random_below(random_bits(key, 0), 2 * op.padding + 1) - op.padding;
  sample.shift_x = random_below(random_bits(key, 1), 2 * op.padding + 1) - op.padding;
  if (op.flip == Flip::random) sample.mirrored = random_below(random_bits(key, 2), 2) == 1;
  if (op.flip == Flip::alternating) {
    sample.mirrored = random_below(random_bits(~op.seed, sample.image), 2) == epoch % 2;
  }
  sample.cut_top = random_below(random_bits(key, 3), op.image_height) - op.cutout / 2;
  sample.cut_left = random_below(random_bits(key, 4), op.image_width) - op.cutout / 2;
  sample.cut_side = op.cutout;
  return sample;
}

/// Where an output channel lies in its patch of the image.
struct PatchPlace {
  int channel = 0;  ///< of the image; past its last for a padding channel
  int y = 0;
  int x = 0;
};

BROOD_SHARED PatchPlace patch_place(const Augment& op, int output_channel) {
  const int line = output_channel / op.patch;
  return {line / op.patch, line % op.patch, output_channel % op.patch};
}

/// One normalised value of the output. A crop's border is black; the cut-out square is the mean colour.
BROOD_SHARED float sample_value(const Augment& op, const ImageSpan& images, const Sample& sample, int y,
                                int x, PatchPlace place) {
  const int channel = place.channel;
  y = y * op.patch + place.y;
  x = x * op.patch + place.x;
  const bool cut = y >= sample.cut_top && y < sample.cut_top + sample.cut_side && x >= sample.cut_left &&
                   x < sample.cut_left + sample.cut_side;
  if (sample.image < 0 || channel >= op.image_channels || cut) return 0;
  const int height = op.image_height;
  const int width = op.image_width;
  const int from_y = y + sample.shift_y;
  const int from_x = (sample.mirrored ? width - 1 - x : x) + sample.shift_x;
  float value = 0;
  if (from_y >= 0 && from_y < height && from_x >= 0 && from_x < width) {
    const std::int64_t pixel = (std::int64_t{sample.image} * height + from_y) * width + from_x;
    value = images.pixels[pixel * op.image_channels + channel];
  }
  return (value - op.mean[channel]) * op.inverse_deviation[channel];
}

}  // namespace brood
