#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "engine/backends.h"
#include "engine/cuda/cuda_lane.h"
#include "engine/cuda/driver.h"
#include "engine/cuda/rule_cache.h"
#include "engine/cuda/svm/backend.h"
#include "kernels/cuda/recorder.h"
#include "kernels/cuda/statistics.h"
#include "kernels/cuda/tuning/tuner.h"
#include "kernels/errors.h"

namespace brood {
namespace {

constexpr int oldest_capability = 80;
constexpr int most_default_lanes = 20;
/// A lane's library workspaces, its graphs, and the samples on which it checks kernels.
constexpr std::int64_t bytes_per_lane = std::int64_t{256} << 20;

/// What arenas must leave to the lanes.
std::int64_t reserve_of(const cuda::Card& card) { return card.free_bytes / 10 + 2 * bytes_per_lane; }

class CudaImages final : public DeviceImages {
 public:
  CudaImages(int card, const ImageSet& images)
      : stream_(card),
        pixels_(copy(images.pixels)),
        labels_(copy(images.labels)),
        count_(images.count()),
        shape_(images.shape) {}

  ImageSpan span() const override {
    return {at<std::uint8_t>(pixels_.get(), 0), at<std::int32_t>(labels_.get(), 0), count_};
  }

  PixelSums sums() const override {
    cuda::Stream stream = stream_;
    PixelSums sums;
    for (int channel = 0; channel < shape_.channels; ++channel) {
      const cuda::ChannelSums found = cuda::sum_channel(
          stream, span().pixels + channel, count_ * shape_.values() / shape_.channels, shape_.channels);
      sums.values.at(channel) = found.values;
      sums.squares.at(channel) = found.squares;
    }
    return sums;
  }

 private:
  template <class T>
  cuda::Memory copy(const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    cuda::Memory memory = stream_.allocate(std::ssize(bytes));
    stream_.write(memory.get(), bytes);
    return memory;
  }

  cuda::Stream stream_;
  cuda::Memory pixels_;
  cuda::Memory labels_;
  int count_;
  ImageShape shape_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(int index, cuda::Card card) : index_(index), card_(std::move(card)) {}

  DeviceInfo info() const override {
    const std::int64_t reserve = reserve_of(card_);
    const auto most_lanes = static_cast<int>(reserve / bytes_per_lane);
    return {"cuda",         card_.name, card_.free_bytes - reserve, std::min(most_lanes, most_default_lanes),
            card_.versions, most_lanes};
  }

  Target target(Sharing sharing) override {
    return {.element_bytes = 2,
            .channel_multiple = 8,
            .needs = [selector = selector(), sharing](const ConvolutionShape& shape) {
              return selector->needs(shape, sharing == Sharing::alone);
            }};
  }

  std::unique_ptr<DeviceImages> upload(std::shared_ptr<const ImageSet> images) override {
    return std::make_unique<CudaImages>(index_, *images);
  }

  std::unique_ptr<Lane> make_lane(Sharing sharing) override {
    return make_cuda_lane(index_, card_.hardware, sharing, selector());
  }

  std::shared_ptr<svm::Backend> make_svm_backend() override {
    return svm::make_cuda_backend(index_, card_.hardware);
  }

  std::string rules() override { return to_text(selector()->rules()); }

  void adopt_rules(const std::string& text) override {
    std::optional<cuda::Rules> rules = cuda::parse_rules(text);
    if (!rules) throw BadInput("the stored table of kernel rules is damaged, or comes from a newer brood");
    use(*std::move(rules));
  }

  std::string tune() override {
    use(tuned_rules());
    return rules();
  }

  std::vector<std::string> rivals() const override {
    std::vector<std::string> names;
    for (const cuda::Rival* rival : cuda::rivals()) names.emplace_back(rival->name);
    return names;
  }

  std::string method(const Op& op, Sharing /*sharing*/) override {
    return std::string(selector()->method(op));
  }

  std::int64_t memory_in_use() override {
    const cuda::Card now = cuda::open_card(index_);
    return now.total_bytes - now.free_bytes;
  }

  std::shared_ptr<void> record(const ActivityObserver& observer) override {
    return cuda::record_kernels(index_, observer);
  }

 private:
  std::string description() const {
    std::string text = fmt::format("{}, brood {}", card_.name, BROOD_VERSION);
    for (const auto& [library, version] : card_.versions) text += fmt::format(", {} {}", library, version);
    return text;
  }

  cuda::Rules tuned_rules() const {
    cuda::Rules rules = cuda::tune(index_, card_.hardware);
    rules.card = description();
    cache_rules(rules);
    return rules;
  }

  void use(cuda::Rules rules) {
    const std::lock_guard lock(mutex_);
    selector_ = std::make_shared<cuda::Selector>(std::move(rules), card_.hardware);
  }

  std::shared_ptr<cuda::Selector> selector() {
    const std::lock_guard lock(mutex_);
    if (!selector_) {
      const std::optional<cuda::Rules> cached = read_cached_rules(description());
      selector_ = std::make_shared<cuda::Selector>(cached ? *cached : tuned_rules(), card_.hardware);
    }
    return selector_;
  }

  int index_;
  cuda::Card card_;
  std::mutex mutex_;
  std::shared_ptr<cuda::Selector> selector_;
};

}  // namespace

CudaAvailability cuda_availability() {
  auto [devices, problem] = cuda::count_cards();
  return {devices, devices > 0 || has_nvidia_driver(), std::move(problem)};
}

std::unique_ptr<Device> open_cuda_device(int index) {
  const CudaAvailability available = cuda_availability();
  if (available.devices == 0) throw BadInput("CUDA finds no usable GPU: " + available.problem);
  if (index >= available.devices) {
    throw BadInput(fmt::format("there is no cuda:{}; this machine's GPUs are numbered 0 to {}", index,
                               available.devices - 1));
  }
  cuda::Card card = cuda::open_card(index);
  if (card.hardware.capability < oldest_capability) {
    throw BadInput(fmt::format("{} has compute capability {}.{}; brood needs 8.0 or newer", card.name,
                               card.hardware.capability / 10, card.hardware.capability % 10));
  }
  if (card.free_bytes <= reserve_of(card)) {
    throw BadInput(
        fmt::format("cuda:{} has only {} of its {} MiB free; `nvidia-smi` shows what uses the rest", index,
                    card.free_bytes >> 20, card.total_bytes >> 20));
  }
  return std::make_unique<CudaDevice>(index, std::move(card));
}

}  // namespace brood
