// The seam between the engine and a back end. It names no vendor type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/data/image_set.h"
#include "engine/stopwatch.h"
#include "kernels/activity.h"
#include "kernels/errors.h"
#include "kernels/ops.h"
#include "kernels/target.h"

namespace brood {

namespace svm {
class Backend;
}

/// Whether a network trains beside others or has the device to itself. This may change the rounding; the
/// number of lanes never does.
enum class Sharing : std::uint8_t { population, alone };

/// One copy of a set on a device, read by every lane. It must not outlive its device.
class DeviceImages {
 public:
  virtual ~DeviceImages() = default;
  virtual ImageSpan span() const = 0;
  virtual PixelSums sums() const = 0;
};

/// A list of ops, ready to run. It must not outlive its arena or its images.
class Executable {
 public:
  virtual ~Executable() = default;
  /// Runs the list `times` times, and returns when that is done.
  virtual void run(int times) = 0;
  /// The same, and returns how long the device took.
  virtual double seconds(int times) {
    const Stopwatch stopwatch;
    run(times);
    return stopwatch.seconds();
  }
};

/// One network's memory. Its contents start undefined. It must not outlive its lane.
class Arena {
 public:
  virtual ~Arena() = default;
  virtual void zero(Offset offset, std::int64_t bytes) = 0;
  virtual void write(Offset offset, std::span<const std::byte> bytes) = 0;
  virtual void read(Offset offset, std::span<std::byte> bytes) = 0;
  /// Leaves the arena unchanged. `images` are what an Augment op reads.
  virtual std::unique_ptr<Executable> prepare(std::span<const Op> ops, ImageSpan images) = 0;
  /// How many of the int32 at `predictions` equal the images' labels.
  virtual int count_correct(Offset predictions, ImageSpan images) = 0;
};

/// Trains one network at a time: a stream on a GPU, a core on a CPU (every core, when alone). A lane, and
/// all that it makes, is used by the thread that made it.
class Lane {
 public:
  virtual ~Lane() = default;
  /// Throws OutOfMemory.
  virtual std::unique_ptr<Arena> allocate(std::int64_t bytes) = 0;
};

struct DeviceInfo {
  std::string kind;  ///< "cpu" or "cuda"
  std::string name;
  std::int64_t memory_bytes = 0;  ///< what arenas may take in all, as of opening the device
  int default_lanes = 1;
  std::vector<std::pair<std::string, std::string>> versions;  ///< of the driver and libraries
  int most_lanes = std::numeric_limits<int>::max();  ///< more would take memory that arenas were promised
};

/// Safe to call from any thread. It must outlive its lanes.
class Device {
 public:
  virtual ~Device() = default;
  virtual DeviceInfo info() const = 0;
  virtual Target target(Sharing sharing) = 0;
  /// Throws OutOfMemory.
  virtual std::unique_ptr<DeviceImages> upload(std::shared_ptr<const ImageSet> images) = 0;
  virtual std::unique_ptr<Lane> make_lane(Sharing sharing) = 0;
  /// What svm::Solver runs on. It must not outlive its device.
  virtual std::shared_ptr<svm::Backend> make_svm_backend() {
    throw Unsupported("this device cannot train support vector machines");
  }

  /// The table that picks a kernel for each shape, as text to store with a run; empty if there is no choice
  /// to make. Tunes the device first if neither a cached table nor an adopted one exists.
  virtual std::string rules() { return {}; }
  /// Uses a stored table in place of the cached one. Call it before `target` and `make_lane`.
  virtual void adopt_rules(const std::string& /*rules*/) {}
  /// Times the rivals again, caches the new table and returns it; empty if there is no choice to make.
  virtual std::string tune() { return {}; }
  /// The names that `adopt_rules("all NAME")` can force. The others are checked against the first.
  virtual std::vector<std::string> rivals() const { return {}; }
  /// The rival that the current rules pick for an op; empty where there is no choice.
  virtual std::string method(const Op& /*op*/, Sharing /*sharing*/) { return {}; }
  /// Bytes taken of the device's own memory, by any process; 0 if it has none.
  virtual std::int64_t memory_in_use() { return 0; }
  /// Reports the work of every lane until the result is destroyed, which delivers the last of it. One
  /// recording at a time; start and end it while no lane runs. Throws Unsupported, with the reason.
  virtual std::shared_ptr<void> record(const ActivityObserver& /*observer*/) {
    throw Unsupported("this device cannot record a timeline");
  }
};

}  // namespace brood
