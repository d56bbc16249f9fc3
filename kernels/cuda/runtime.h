// The part of the CUDA runtime that brood uses. hardware/runtime.cpp implements it, and so does the emulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace brood::cuda {

/// What launch shapes depend on.
struct Hardware {
  int capability = 0;  ///< 90 for compute capability 9.0
  int multiprocessors = 0;
  int shared_per_block = 0;  ///< bytes, after opting in
  int shared_per_multiprocessor = 0;
};

struct Card {
  Hardware hardware;
  std::string name;
  std::int64_t free_bytes = 0;
  std::int64_t total_bytes = 0;
  std::vector<std::pair<std::string, std::string>> versions;
};

/// The number of cards, or 0 and the reason.
std::pair<int, std::string> count_cards();
Card open_card(int index);

/// Device memory. Freeing it waits for the stream that allocated it, and for no other.
using Memory = std::shared_ptr<char>;

/// A non-blocking stream. Creating it, and each call below, makes its card the thread's current one, as
/// kernels and libraries need it to be.
class Stream {
 public:
  explicit Stream(int card);
  void* handle() const { return handle_.get(); }

  void make_current() const;
  Memory allocate(std::int64_t bytes);
  void zero(char* device, std::int64_t bytes);
  /// These two return when the copy is done.
  void write(char* device, std::span<const std::byte> host);
  void read(const char* device, std::span<std::byte> host);
  void wait();
  /// Runs what `enqueue` puts on the stream, and returns how long that took on the device.
  double seconds(const std::function<void()>& enqueue);

  /// Records what `enqueue` puts on the stream as one graph, without running it. The result enqueues the
  /// graph, first sleeping while a few earlier ones are pending.
  std::function<void()> capture(const std::function<void()>& enqueue);

 private:
  int card_;
  std::shared_ptr<void> handle_;
};

/// Names a stretch of this thread's work for profilers.
class Range {
 public:
  explicit Range(const char* name);
  ~Range();
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

/// Where a kernel runs and what its offsets refer to.
struct Site {
  Stream& stream;
  const Hardware& hardware;
  char* arena;
  bool alone = false;  ///< no other network runs, so launches should fill the card
};

struct Grid {
  int x = 1;
  int y = 1;
  int threads = 0;
  int shared_bytes = 0;
};

constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }
constexpr int round_up(int value, int multiple) { return divide_up(value, multiple) * multiple; }

}  // namespace brood::cuda
