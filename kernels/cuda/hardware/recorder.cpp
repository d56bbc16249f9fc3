// CUPTI's activity API. The library is loaded on first use, so that brood starts without it.
#include "kernels/cuda/recorder.h"

#include <cupti_activity.h>
#include <fmt/format.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/cuda/hardware/shared_library.h"
#include "kernels/errors.h"

namespace brood::cuda {
namespace {

/// Later versions of the record only add fields at its end.
using KernelRecord = CUpti_ActivityKernel9;

constexpr std::size_t buffer_bytes = std::size_t{2} << 20;
constexpr std::chrono::milliseconds flush_interval{250};

struct Cupti : SharedLibrary {
  Cupti() : SharedLibrary("cupti", CUDA_VERSION / 1000) {}

  BROOD_LOADED(register_callbacks, cuptiActivityRegisterCallbacks);
  BROOD_LOADED(enable, cuptiActivityEnable);
  BROOD_LOADED(disable, cuptiActivityDisable);
  BROOD_LOADED(flush, cuptiActivityFlushAll);
  BROOD_LOADED(next_record, cuptiActivityGetNextRecord);
  BROOD_LOADED(dropped_records, cuptiActivityGetNumDroppedRecords);
  BROOD_LOADED(timestamp, cuptiGetTimestamp);
  BROOD_LOADED(result_string, cuptiGetResultString);

  void check(CUptiResult result) const {
    if (result == CUPTI_SUCCESS) return;
    const char* text = "an unknown error";
    result_string(result, &text);
    throw Unsupported(fmt::format("CUPTI cannot record a timeline: {}. Is another profiler attached?", text));
  }
};

struct Buffer {
  std::unique_ptr<std::uint8_t, void (*)(void*)> records;
  std::size_t bytes;
};

/// CUPTI's callbacks carry no pointer of ours. They only queue buffers, so that they never hold up a lane.
struct Inbox {
  std::mutex mutex;
  std::vector<Buffer> buffers;
};

/// Never destroyed: CUPTI may hand back a buffer while the process exits.
Inbox& inbox() {
  static Inbox& the_inbox = *new Inbox;
  return the_inbox;
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *bytes = buffer_bytes;
  *most_records = 0;  // as many as fit
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*bytes*/, std::size_t valid_bytes) {
  const std::lock_guard lock(inbox().mutex);
  inbox().buffers.push_back({{buffer, std::free}, valid_bytes});
}

class Recording {
 public:
  Recording(int card, ActivityObserver observer) : card_(card), observer_(std::move(observer)) {
    cupti_.check(cupti_.register_callbacks(lend_buffer, take_buffer));
    std::uint64_t now = 0;
    cupti_.check(cupti_.timestamp(&now));
    clock_offset_ = activity_time() - static_cast<std::int64_t>(now);
    cupti_.check(cupti_.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    flusher_ = std::jthread([this](const std::stop_token& stop) { flush_until(stop); });
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  ~Recording() {
    flusher_ = {};
    deliver(0);
    cupti_.disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    deliver(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }

 private:
  /// Left alone, CUPTI keeps a buffer until it is full, which for a slow lane could be minutes.
  void flush_until(const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never_notified;
    while (!never_notified.wait_for(lock, stop, flush_interval, [&] { return stop.stop_requested(); }))
      deliver(0);
  }

  void deliver(std::uint32_t flush_flags) const {
    cupti_.flush(flush_flags);
    std::unique_lock lock(inbox().mutex);
    const std::vector<Buffer> buffers = std::exchange(inbox().buffers, {});
    lock.unlock();

    std::size_t lost = 0;
    cupti_.dropped_records(nullptr, 0, &lost);
    std::vector<Activity> activities;
    for (const Buffer& buffer : buffers) {
      CUpti_Activity* record = nullptr;
      while (cupti_.next_record(buffer.records.get(), buffer.bytes, &record) == CUPTI_SUCCESS) {
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
        const auto& kernel = *reinterpret_cast<const KernelRecord*>(record);
        if (kernel.deviceId != card_) continue;
        if (kernel.start == 0 || kernel.end < kernel.start) {
          ++lost;  // the card had no room for its times
          continue;
        }
        activities.push_back({static_cast<std::int64_t>(kernel.start) + clock_offset_,
                              static_cast<std::int64_t>(kernel.end) + clock_offset_,
                              static_cast<int>(kernel.streamId),
                              kernel.name != nullptr ? kernel.name : "kernel"});
      }
    }
    observer_(activities, static_cast<std::int64_t>(lost));
  }

  Cupti cupti_;
  std::uint32_t card_;
  ActivityObserver observer_;
  std::int64_t clock_offset_ = 0;
  std::jthread flusher_;
};

}  // namespace

std::shared_ptr<void> record_kernels(int card, const ActivityObserver& observer) {
  return std::make_shared<Recording>(card, observer);
}

}  // namespace brood::cuda
