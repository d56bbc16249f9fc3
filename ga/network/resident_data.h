#pragma once

#include <memory>
#include <vector>

#include "engine/device.h"
#include "engine/trainer.h"

namespace brood {

/// What is left of the device's memory beside that many images. Throws BadInput if they do not fit.
std::int64_t require_room(const Device& device, ImageShape shape, std::int64_t images);

/// Images to train on and images to score, held on one device and normalised by the former alone.
class ResidentData {
 public:
  /// `scored` may be null. Throws BadInput or OutOfMemory if the device cannot hold the images.
  ResidentData(Device& device, int classes, const std::shared_ptr<const ImageSet>& training,
               const std::shared_ptr<const ImageSet>& scored, bool balanced = false);

  const TrainingData& data() const { return data_; }
  /// What is left of the device's memory for networks.
  std::int64_t free_bytes() const { return free_bytes_; }

 private:
  std::vector<std::unique_ptr<DeviceImages>> uploads_;
  TrainingData data_;
  std::int64_t free_bytes_;
};

}  // namespace brood
