#include "engine/cuda/cuda_lane.h"

#include "kernels/cuda/dispatcher.h"
#include "kernels/cuda/statistics.h"

namespace brood {
namespace {

class CudaExecutable final : public Executable {
 public:
  CudaExecutable(cuda::Dispatcher& dispatcher, char* arena, std::span<const Op> ops, ImageSpan images)
      : dispatcher_(dispatcher), arena_(arena), ops_(ops.begin(), ops.end()), images_(images) {}

  void run(int times) override {
    const cuda::Range range("run");
    for (int time = 0; time < times; ++time) enqueue();
    dispatcher_.stream().wait();
  }

  double seconds(int times) override {
    return dispatcher_.stream().seconds([&] {
      for (int time = 0; time < times; ++time) enqueue();
    });
  }

 private:
  /// The first pass runs uncaptured: it loads and plans kernels, which a capture forbids.
  void enqueue() {
    if (graph_) {
      graph_();
      return;
    }
    const auto pass = [this] { dispatcher_.enqueue(arena_, ops_, images_); };
    {
      const cuda::Range range("plan");
      pass();
    }
    if (predicts_one_batch()) return;
    const cuda::Range range("capture");
    graph_ = dispatcher_.stream().capture(pass);
  }

  /// Such a list runs once for its images, and making a graph takes longer than that.
  bool predicts_one_batch() const {
    const auto* input = ops_.empty() ? nullptr : std::get_if<Augment>(&ops_.front());
    return input != nullptr && !input->training && images_.count <= input->extent.batch;
  }

  cuda::Dispatcher& dispatcher_;
  char* arena_;
  std::vector<Op> ops_;
  ImageSpan images_;
  std::function<void()> graph_;
};

class CudaArena final : public Arena {
 public:
  CudaArena(std::shared_ptr<cuda::Dispatcher> dispatcher, std::int64_t bytes)
      : dispatcher_(std::move(dispatcher)), memory_(stream().allocate(bytes)) {}

  void zero(Offset offset, std::int64_t bytes) override { stream().zero(memory_.get() + offset, bytes); }
  void write(Offset offset, std::span<const std::byte> bytes) override {
    stream().write(memory_.get() + offset, bytes);
  }
  void read(Offset offset, std::span<std::byte> bytes) override {
    stream().read(memory_.get() + offset, bytes);
  }

  std::unique_ptr<Executable> prepare(std::span<const Op> ops, ImageSpan images) override {
    return std::make_unique<CudaExecutable>(*dispatcher_, memory_.get(), ops, images);
  }

  int count_correct(Offset predictions, ImageSpan images) override {
    return cuda::count_equal(stream(), at<std::int32_t>(memory_.get(), predictions), images.labels,
                             images.count);
  }

 private:
  cuda::Stream& stream() { return dispatcher_->stream(); }

  std::shared_ptr<cuda::Dispatcher> dispatcher_;
  cuda::Memory memory_;
};

class CudaLane final : public Lane {
 public:
  explicit CudaLane(std::shared_ptr<cuda::Dispatcher> dispatcher) : dispatcher_(std::move(dispatcher)) {}

  std::unique_ptr<Arena> allocate(std::int64_t bytes) override {
    const bool has_no_arena = dispatcher_.use_count() == 1;
    if (has_no_arena) dispatcher_->trim();
    return std::make_unique<CudaArena>(dispatcher_, bytes);
  }

 private:
  std::shared_ptr<cuda::Dispatcher> dispatcher_;
};

}  // namespace

std::unique_ptr<Lane> make_cuda_lane(int card, const cuda::Hardware& hardware, Sharing sharing,
                                     std::shared_ptr<cuda::Selector> selector) {
  return std::make_unique<CudaLane>(
      std::make_shared<cuda::Dispatcher>(card, hardware, sharing == Sharing::alone, std::move(selector)));
}

}  // namespace brood
