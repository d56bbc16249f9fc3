#include "tests/reference/reference_device.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tests/reference/ops.h"

namespace brood::reference {
namespace {

struct Behaviour {
  Target target;
  Sabotage sabotage;
};

class ReferenceImages : public DeviceImages {
 public:
  explicit ReferenceImages(std::shared_ptr<const ImageSet> images) : images_(std::move(images)) {}
  ImageSpan span() const override {
    return {images_->pixels.data(), images_->labels.data(), images_->count()};
  }
  PixelSums sums() const override { throw std::logic_error("the reference device only runs ops"); }

 private:
  std::shared_ptr<const ImageSet> images_;
};

class ReferenceExecutable : public Executable {
 public:
  ReferenceExecutable(const Behaviour& behaviour, HostArena& arena, std::span<const Op> ops, ImageSpan images)
      : behaviour_(behaviour), arena_(arena), ops_(ops.begin(), ops.end()), images_(images) {}

  void run(int times) override {
    for (int pass = 0; pass < times; ++pass) {
      for (const Op& op : ops_) {
        execute(op, HostArena(arena_), arena_, behaviour_.target, images_);
        if (behaviour_.sabotage) behaviour_.sabotage(op, arena_);
      }
    }
  }

 private:
  const Behaviour& behaviour_;
  HostArena& arena_;
  std::vector<Op> ops_;
  ImageSpan images_;
};

class ReferenceArena : public Arena {
 public:
  ReferenceArena(const Behaviour& behaviour, std::int64_t bytes)
      : behaviour_(behaviour), arena_(bytes, behaviour.target.element_bytes) {}

  void zero(Offset offset, std::int64_t bytes) override {
    std::ranges::fill(arena_.bytes().subspan(offset, bytes), std::byte{});
  }
  void write(Offset offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, arena_.bytes().begin() + offset);
  }
  void read(Offset offset, std::span<std::byte> bytes) override {
    std::ranges::copy(arena_.bytes().subspan(offset, bytes.size()), bytes.begin());
  }
  std::unique_ptr<Executable> prepare(std::span<const Op> ops, ImageSpan images) override {
    return std::make_unique<ReferenceExecutable>(behaviour_, arena_, ops, images);
  }
  int count_correct(Offset predictions, ImageSpan images) override {
    std::vector<std::int32_t> predicted(images.count);
    read(predictions, std::as_writable_bytes(std::span(predicted)));
    int correct = 0;
    for (int image = 0; image < images.count; ++image) correct += predicted[image] == images.labels[image];
    return correct;
  }

 private:
  const Behaviour& behaviour_;
  HostArena arena_;
};

class ReferenceLane : public Lane {
 public:
  explicit ReferenceLane(const Behaviour& behaviour) : behaviour_(behaviour) {}
  std::unique_ptr<Arena> allocate(std::int64_t bytes) override {
    return std::make_unique<ReferenceArena>(behaviour_, bytes);
  }

 private:
  const Behaviour& behaviour_;
};

class ReferenceDevice : public Device {
 public:
  explicit ReferenceDevice(Behaviour behaviour) : behaviour_(std::move(behaviour)) {}
  DeviceInfo info() const override { return {"cpu", "float64 reference"}; }
  Target target(Sharing /*sharing*/) override { return behaviour_.target; }
  std::unique_ptr<DeviceImages> upload(std::shared_ptr<const ImageSet> images) override {
    return std::make_unique<ReferenceImages>(std::move(images));
  }
  std::unique_ptr<Lane> make_lane(Sharing /*sharing*/) override {
    return std::make_unique<ReferenceLane>(behaviour_);
  }

 private:
  Behaviour behaviour_;
};

}  // namespace

std::unique_ptr<Device> open_reference_device(Target target, Sabotage sabotage) {
  return std::make_unique<ReferenceDevice>(Behaviour{std::move(target), std::move(sabotage)});
}

}  // namespace brood::reference
