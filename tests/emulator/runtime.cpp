// kernels/cuda/runtime.h on the host. Work runs only when its own stream is waited for, which is the latest
// that a card could run it, so a missing wait shows as a wrong result.

#include "kernels/cuda/runtime.h"

#include <chrono>
#include <cstring>
#include <optional>

#include "kernels/cuda/recorder.h"
#include "kernels/errors.h"
#include "tests/emulator/cards.h"
#include "tests/emulator/machine.h"

namespace brood {
namespace {

using Work = std::vector<std::function<void()>>;

thread_local int current_card = 0;

struct Queue {
  int card = 0;
  Work pending;
  std::optional<Work> captured;
  std::exception_ptr fault;  ///< sticks, as a card's does

  void drain() noexcept {
    try {
      if (captured) throw DeviceFault("emulator: a capturing stream cannot wait or free");
      for (const auto& work : std::exchange(pending, {})) work();
    } catch (...) {
      fault = std::current_exception();
    }
  }
};

Queue& queue_of(const cuda::Stream& stream) { return *static_cast<Queue*>(stream.handle()); }

}  // namespace

void emulator::submit(const cuda::Stream& stream, std::function<void()> work) {
  Queue& queue = queue_of(stream);
  if (queue.card != current_card) throw DeviceFault("emulator: the stream's card is not the current one");
  (queue.captured ? *queue.captured : queue.pending).push_back(std::move(work));
}

namespace cuda {

std::pair<int, std::string> count_cards() { return {static_cast<int>(emulator::cards.size()), ""}; }

Card open_card(int index) {
  const emulator::Card& card = emulator::cards.at(index);
  current_card = index;
  return {card.hardware, "emulator", card.total_bytes - card.used_bytes, card.total_bytes, {}};
}

Stream::Stream(int card) : card_(card), handle_(std::make_shared<Queue>(Queue{card})) { make_current(); }

void Stream::make_current() const { current_card = card_; }

Memory Stream::allocate(std::int64_t bytes) {
  make_current();
  if (queue_of(*this).captured) throw DeviceFault("emulator: a capturing stream cannot allocate");
  emulator::Card& card = emulator::cards.at(card_);
  if (bytes > card.total_bytes - card.used_bytes) throw OutOfMemory("emulator: out of memory");
  card.peak_bytes = std::max<std::int64_t>(card.peak_bytes, card.used_bytes += bytes);
  Memory memory(new char[bytes], [&card, bytes, queue = handle_](const char* block) {
    static_cast<Queue*>(queue.get())->drain();
    card.used_bytes -= bytes;
    delete[] block;
  });
  // In the stream's order, so that what another stream writes too early is lost.
  emulator::submit(*this, [block = memory.get(), bytes] { std::fill_n(block, bytes, '\xff'); });
  return memory;
}

void Stream::zero(char* device, std::int64_t bytes) {
  make_current();
  emulator::submit(*this, [=] { std::fill_n(device, bytes, 0); });
}

void Stream::write(char* device, std::span<const std::byte> host) {
  wait();
  std::ranges::copy(host, reinterpret_cast<std::byte*>(device));
}

void Stream::read(const char* device, std::span<std::byte> host) {
  wait();
  ++emulator::cards.at(card_).reads;
  std::copy_n(reinterpret_cast<const std::byte*>(device), host.size(), host.begin());
}

void Stream::wait() {
  make_current();
  Queue& queue = queue_of(*this);
  queue.drain();
  if (queue.fault) std::rethrow_exception(queue.fault);
}

double Stream::seconds(const std::function<void()>& enqueue) {
  wait();
  const auto start = std::chrono::steady_clock::now();
  enqueue();
  wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::function<void()> Stream::capture(const std::function<void()>& enqueue) {
  make_current();
  std::optional<Work>& captured = queue_of(*this).captured;
  Work& graph = captured.emplace();
  const std::shared_ptr<void> ends_capture(nullptr, [&](void* /*nothing*/) { captured.reset(); });
  enqueue();
  ++emulator::cards.at(card_).captures;
  return [stream = *this, graph = std::make_shared<const Work>(std::move(graph))] {
    stream.make_current();
    emulator::submit(stream, [graph] {
      for (const auto& node : *graph) node();
    });
  };
}

std::shared_ptr<void> record_kernels(int /*card*/, const ActivityObserver& /*observer*/) {
  throw Unsupported("the emulator records no timeline");
}

Range::Range(const char* /*name*/) {}
Range::~Range() {}  // Defaulted, clang-tidy would want it so in the header too.

}  // namespace cuda
}  // namespace brood
