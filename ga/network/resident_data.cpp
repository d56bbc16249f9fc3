#include "ga/network/resident_data.h"

#include <fmt/format.h>

#include "engine/data/data_set.h"
#include "kernels/errors.h"

namespace brood {

std::int64_t require_room(const Device& device, ImageShape shape, std::int64_t images) {
  const DeviceInfo info = device.info();
  const std::int64_t bytes = images * shape.values();
  if (bytes >= info.memory_bytes) {
    throw BadInput(fmt::format("the images take {} bytes, and {} has {}; train on fewer with --train-limit",
                               bytes, info.name, info.memory_bytes));
  }
  return info.memory_bytes - bytes;
}

ResidentData::ResidentData(Device& device, int classes, const std::shared_ptr<const ImageSet>& training,
                           const std::shared_ptr<const ImageSet>& scored, bool balanced)
    : free_bytes_(require_room(device, training->shape, training->count() + (scored ? scored->count() : 0))) {
  uploads_.push_back(device.upload(training));
  if (scored) uploads_.push_back(device.upload(scored));
  data_ = {.image = training->shape,
           .classes = classes,
           .normalisation = normalisation_of(uploads_.front()->sums(), training->shape, training->count()),
           .training = uploads_.front()->span()};
  if (scored) data_.scored.push_back(uploads_.back()->span());
  if (!balanced) return;
  data_.class_shares.resize(classes);
  for (const int label : training->labels) data_.class_shares[label] += 1.0 / training->count();
}

}  // namespace brood
