// A compiled program, alive in an arena.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/device.h"
#include "engine/named_tensor.h"
#include "engine/program/program.h"

namespace brood {

/// Used by its lane's thread only. It must outlive neither its lane nor any images that it was given.
class Network {
 public:
  /// Starts from PyTorch's default initialisers. The values depend on the seed and the tensors' names and
  /// shapes alone, so they are the same on every device. Throws OutOfMemory.
  Network(Lane& lane, Program program, std::uint64_t seed);

  const Program& program() const { return program_; }
  Arena& arena() { return *arena_; }

  /// Runs `steps` more steps; with 0 it only prepares them. There must be at least a batch of images.
  void train(ImageSpan images, int steps);

  /// From now on, step s takes the learning rate of place origin + s · pace in the schedule.
  void set_pace(double origin, double pace);

  StepState state();
  bool diverged() { return state().diverged != 0; }
  /// The mean loss of the steps since the last call, or NaN if there were none.
  double take_mean_loss();

  /// The share of `images` classified correctly, of which there may be up to `evaluation_images`.
  /// `between_slices` is called every so often, and may throw to stop early.
  double evaluate(ImageSpan images, const std::function<void()>& between_slices = {});
  /// The class given to each image by the last `evaluate`, until training goes on.
  std::vector<std::int32_t> predictions();
  /// [batch][classes], of the last batch trained on or evaluated.
  std::vector<float> logits();

  /// Every tensor, running statistics included, in the program's order.
  std::vector<NamedTensor> weights();
  /// Overwrites the named tensors and leaves the rest. Throws BadInput for an unknown name or a wrong shape.
  void set_weights(std::span<const NamedTensor> tensors);
  /// Of the trainable tensors in the last step, without weight decay or loss scale.
  std::vector<NamedTensor> gradients();

  /// The parameter array as the program lays it out, running statistics included.
  std::vector<float> parameters();
  void set_parameters(std::span<const float> parameters);

  /// All that training has changed. A network of the same program goes on from it bit for bit.
  std::vector<std::byte> snapshot();
  /// Throws BadInput if the snapshot has the wrong size.
  void restore(std::span<const std::byte> snapshot);

 private:
  struct PreparedPass {
    ImageSpan images;
    std::unique_ptr<Executable> executable;
  };

  Executable& prepared(PreparedPass& slot, const Pass& pass, ImageSpan images);

  Program program_;
  std::unique_ptr<Arena> arena_;
  PreparedPass training_;
  PreparedPass evaluation_;
  bool evaluated_last_ = false;
  std::int64_t loss_since_step_ = 0;
};

}  // namespace brood
