#include "engine/cpu/cpu_device.h"

#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <new>
#include <string>
#include <variant>

#include "engine/backends.h"
#include "engine/cpu/machine.h"
#include "engine/svm/backend.h"
#include "kernels/cpu/execute.h"
#include "kernels/cpu/onednn.h"
#include "kernels/cpu/simd.h"
#include "kernels/errors.h"
#include "kernels/op_names.h"

namespace brood {
namespace cpu {
namespace {

class HostImages final : public DeviceImages {
 public:
  explicit HostImages(std::shared_ptr<const ImageSet> set) : set_(std::move(set)) {}

  ImageSpan span() const override { return {set_->pixels.data(), set_->labels.data(), set_->count()}; }

  PixelSums sums() const override {
    PixelSums sums;
    const auto channels = static_cast<std::size_t>(set_->shape.channels);
    for (std::size_t pixel = 0; pixel < set_->pixels.size(); pixel += channels) {
      for (std::size_t channel = 0; channel < channels; ++channel) {
        const std::uint64_t value = set_->pixels[pixel + channel];
        sums.values[channel] += value;
        sums.squares[channel] += value * value;
      }
    }
    return sums;
  }

 private:
  std::shared_ptr<const ImageSet> set_;
};

/// Where a lane's ops are reported, while the device's observer is set.
struct Watch {
  const ActivityObserver* observer = nullptr;
  int lane = 0;
};

class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const Context& context, Watch watch, std::span<const Op> ops)
      : context_(context), watch_(watch), ops_(ops.begin(), ops.end()) {}

  void run(int times) override try {
    const ComputeScope scope;
    for (int pass = 0; pass < times; ++pass) {
      for (const Op& op : ops_) run_op(op);
    }
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("no memory is left for the CPU's working buffers");
  }

 private:
  void run_op(const Op& op) {
    const ActivityObserver& observer = *watch_.observer;
    const std::int64_t start = observer ? activity_time() : 0;
    std::visit([&](const auto& typed) { execute(context_, typed); }, op);
    if (observer) observer(std::array{Activity{start, activity_time(), watch_.lane, name_of(op)}}, 0);
  }

  Context context_;
  Watch watch_;
  std::vector<Op> ops_;
};

/// A mapping of its own, so that freeing it gives the memory back to the system.
class CpuArena final : public Arena {
 public:
  CpuArena(const Context& context, Watch watch, std::int64_t bytes)
      : context_(context), watch_(watch), bytes_(std::max<std::int64_t>(bytes, 1)) {
    void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw OutOfMemory("the system refused " + std::to_string(bytes) + " bytes");
    madvise(memory, bytes_, MADV_HUGEPAGE);
    context_.arena = static_cast<char*>(memory);
  }
  ~CpuArena() override { munmap(context_.arena, bytes_); }
  CpuArena(const CpuArena&) = delete;
  CpuArena& operator=(const CpuArena&) = delete;

  void zero(Offset offset, std::int64_t bytes) override { std::memset(context_.arena + offset, 0, bytes); }

  void write(Offset offset, std::span<const std::byte> bytes) override {
    std::copy(bytes.begin(), bytes.end(), at<std::byte>(context_.arena, offset));
  }

  void read(Offset offset, std::span<std::byte> bytes) override {
    std::copy_n(at<std::byte>(context_.arena, offset), bytes.size(), bytes.begin());
  }

  std::unique_ptr<Executable> prepare(std::span<const Op> ops, ImageSpan images) override {
    Context context = context_;
    context.images = images;
    return std::make_unique<CpuExecutable>(context, watch_, ops);
  }

  int count_correct(Offset predictions, ImageSpan images) override {
    const auto* predicted = at<std::int32_t>(context_.arena, predictions);
    int correct = 0;
    for (int image = 0; image < images.count; ++image)
      correct += predicted[image] == images.labels[image] ? 1 : 0;
    return correct;
  }

 private:
  Context context_;
  Watch watch_;
  std::size_t bytes_;
};

class CpuLane final : public Lane {
 public:
  CpuLane(Sharing sharing, int cores, Method method, Watch watch, std::int64_t memory_bytes)
      : team_(sharing == Sharing::alone ? std::min(cores, most_parts) : 1),
        context_{.team = &team_, .split = sharing == Sharing::alone, .method = method},
        watch_(watch),
        memory_bytes_(memory_bytes) {}

  std::unique_ptr<Arena> allocate(std::int64_t bytes) override {
    // The system would grant the mapping, and kill the process once it was used.
    if (bytes > memory_bytes_) {
      throw OutOfMemory("the network needs " + std::to_string(bytes >> 20) + " MiB, and " +
                        std::to_string(memory_bytes_ >> 20) + " MiB are available");
    }
    return std::make_unique<CpuArena>(context_, watch_, bytes);
  }

 private:
  Team team_;
  Context context_;
  Watch watch_;
  std::int64_t memory_bytes_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int cores) : machine_(inspect_machine()) {
    if (cores > 0) machine_.cores = cores;
  }

  DeviceInfo info() const override {
    return {"cpu", machine_.processor, memory_bytes(), machine_.cores, {{"oneDNN", library_version()}}};
  }

  Target target(Sharing sharing) override {
    return {sizeof(float), channel_multiple, [sharing](const ConvolutionShape& shape) {
              return ConvolutionNeeds{.parts = count_parts(shape.extent(), sharing == Sharing::alone)};
            }};
  }

  std::unique_ptr<DeviceImages> upload(std::shared_ptr<const ImageSet> images) override {
    return std::make_unique<HostImages>(std::move(images));
  }

  std::unique_ptr<Lane> make_lane(Sharing sharing) override {
    return std::make_unique<CpuLane>(sharing, machine_.cores, method_, Watch{&observer_, lanes_made_++},
                                     memory_bytes());
  }

  std::shared_ptr<svm::Backend> make_svm_backend() override { return svm::make_cpu_backend(machine_.cores); }

  void adopt_rules(const std::string& rules) override {
    method_ = Method::fastest;
    if (rules == all_onednn) method_ = Method::onednn;
    if (rules == all_own) method_ = Method::own;
  }

  std::vector<std::string> rivals() const override { return {"onednn", "own"}; }

  std::string method(const Op& op, Sharing /*sharing*/) override {
    const auto* forward = std::get_if<Convolve>(&op);
    const auto* backward = std::get_if<ConvolveBackward>(&op);
    if (forward == nullptr && backward == nullptr) return {};
    const ConvolutionShape shape = forward != nullptr ? shape_of(*forward) : shape_of(*backward);
    return choose_method(method_, shape) == Method::own ? "own" : "onednn";
  }

  std::shared_ptr<void> record(const ActivityObserver& observer) override {
    observer_ = observer;
    return {&observer_, [](ActivityObserver* ended) { *ended = nullptr; }};
  }

 private:
  /// The rest is for images, workspaces and other programs.
  std::int64_t memory_bytes() const { return machine_.available_bytes / 5 * 4; }

  Machine machine_;
  Method method_ = Method::fastest;
  ActivityObserver observer_;
  std::atomic<int> lanes_made_ = 0;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Device> open_cpu_device(int cores) { return std::make_unique<cpu::CpuDevice>(cores); }

std::unique_ptr<Device> open_cpu_device() { return open_cpu_device(0); }

}  // namespace brood
