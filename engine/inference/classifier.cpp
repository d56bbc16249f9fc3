#include "engine/inference/classifier.h"

#include <algorithm>
#include <cmath>

#include "engine/cpu/cpu_classifier.h"
#include "engine/inference/folded_network.h"
#include "engine/network.h"

namespace brood {
namespace {

/// The largest batch that takes no more than half of the device's memory, which leaves room for images.
int batch_for(const Model& model, Device& device, int largest) {
  constexpr std::int64_t most_pixels = 1 << 20;
  const std::int64_t per_image = compile_model(model, 1, device.target(Sharing::alone)).arena_bytes;
  const std::int64_t pixels = std::int64_t{model.image.height} * model.image.width;
  const std::int64_t batch = std::min(device.info().memory_bytes / 2 / per_image, most_pixels / pixels);
  return static_cast<int>(std::clamp<std::int64_t>(batch, 1, largest));
}

class ProgramClassifier final : public Classifier {
 public:
  ProgramClassifier(const Model& model, Device& device, int largest_batch)
      : device_(device),
        image_(model.image),
        classes_(std::ssize(model.class_names)),
        batch_(batch_for(model, device, largest_batch)),
        lane_(device.make_lane(Sharing::alone)),
        network_(*lane_, compile_model(model, batch_, device.target(Sharing::alone)), 0) {
    network_.set_weights(model.tensors);
  }

  std::vector<float> logits(std::span<const std::uint8_t> pixels) override {
    std::vector<float> logits;
    while (const auto count = std::min<std::int64_t>(std::ssize(pixels) / image_.values(), batch_)) {
      add_logits(pixels.first(count * image_.values()), logits);
      pixels = pixels.subspan(count * image_.values());
    }
    return logits;
  }

 private:
  void add_logits(std::span<const std::uint8_t> batch, std::vector<float>& logits) {
    const std::int64_t count = std::ssize(batch) / image_.values();
    auto images = device_.upload(std::make_shared<const ImageSet>(
        ImageSet{image_, {batch.begin(), batch.end()}, std::vector<std::int32_t>(count)}));
    images_.swap(images);  // the network holds on to the earlier images until it is given others
    network_.evaluate(images_->span());
    if (!network_.diverged()) {
      const std::vector<float> padded = network_.logits();
      logits.insert(logits.end(), padded.begin(), padded.begin() + count * classes_);
      return;
    }
    // A ReLU can hide an overflow from the logits, and the flag does not say whose it was.
    network_.arena().zero(offsetof(StepState, diverged), sizeof(StepState::diverged));
    if (count == 1) {
      logits.insert(logits.end(), classes_, NAN);
      return;
    }
    add_logits(batch.first(count / 2 * image_.values()), logits);
    add_logits(batch.subspan(count / 2 * image_.values()), logits);
  }

  Device& device_;
  ImageShape image_;
  std::int64_t classes_;
  int batch_;
  std::unique_ptr<Lane> lane_;
  std::unique_ptr<DeviceImages> images_;
  Network network_;
};

}  // namespace

std::unique_ptr<Classifier> make_classifier(const Model& model, Device& device, int largest_batch) {
  const DeviceInfo info = device.info();
  if (info.kind != "cpu") return make_program_classifier(model, device, largest_batch);
  return make_cpu_classifier(fold(model, device.target(Sharing::alone).channel_multiple), info);
}

std::unique_ptr<Classifier> make_program_classifier(const Model& model, Device& device, int largest_batch) {
  return std::make_unique<ProgramClassifier>(model, device, largest_batch);
}

std::vector<double> probabilities_of(std::span<const float> logits) {
  const double largest = *std::ranges::max_element(logits);
  std::vector<double> probabilities;
  double total = 0;
  for (const float logit : logits) total += probabilities.emplace_back(std::exp(logit - largest));
  for (double& probability : probabilities) probability /= total;
  return probabilities;
}

}  // namespace brood
