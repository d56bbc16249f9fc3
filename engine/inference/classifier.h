// A trained network, ready to label images.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/device.h"
#include "engine/model_file.h"

namespace brood {

/// Used by the thread that made it. It must not outlive its device.
class Classifier {
 public:
  virtual ~Classifier() = default;
  /// [image][class], for any number of whole NHWC images of the model's shape. An image on which the network
  /// overflows gets logits that are not finite. Throws OutOfMemory.
  virtual std::vector<float> logits(std::span<const std::uint8_t> pixels) = 0;
};

inline constexpr int usual_batch = 128;

/// Any device serves, whichever trained the model. Throws BadInput if the tensors do not fit the genome, and
/// OutOfMemory. A GPU pads each batch to one size, of at most `largest_batch`.
std::unique_ptr<Classifier> make_classifier(const Model& model, Device& device,
                                            int largest_batch = usual_batch);

/// Runs the evaluation pass of training, which is what `make_classifier` does on a GPU.
std::unique_ptr<Classifier> make_program_classifier(const Model& model, Device& device,
                                                    int largest_batch = usual_batch);

/// The softmax of one image's logits.
std::vector<double> probabilities_of(std::span<const float> logits);

}  // namespace brood
