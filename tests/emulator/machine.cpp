#include "tests/emulator/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <deque>

#include "kernels/errors.h"
#include "tests/reference/host_arena.h"

namespace brood::emulator {
namespace {

using cuda::warp_threads;

enum class Stop : std::uint8_t { ready, exchange, barrier, finished };

/// Fibers outlive launches, since making their stacks would take longer than most kernels.
struct Fiber : Thread {
  boost::context::fiber self;
  boost::context::fiber scheduler;
  Stop stop = Stop::finished;
  int exchanges = 0;
};

struct Machine {
  std::deque<Fiber> fibers;
  const std::function<void()>* kernel = nullptr;
  std::array<WarpOffers, 2> offers{};  // A thread may make its next offer while others still read the last.
  const char* fault = nullptr;
  bool reversed = false;
};

thread_local Machine machine;

Fiber& running() { return static_cast<Fiber&>(*block->running); }

void yield(Stop stop) {
  Fiber& fiber = running();
  fiber.stop = stop;
  fiber.scheduler = std::move(fiber.scheduler).resume();
}

void add_fiber() {
  constexpr std::size_t stack_bytes = std::size_t{256} << 10;
  Fiber& fiber = machine.fibers.emplace_back();
  fiber.index = static_cast<int>(machine.fibers.size()) - 1;
  fiber.self = {std::allocator_arg, boost::context::fixedsize_stack(stack_bytes),
                [&fiber](boost::context::fiber&& scheduler) {
                  fiber.scheduler = std::move(scheduler);
                  while (machine.kernel != nullptr) {
                    (*machine.kernel)();
                    if (!fiber.copies.empty()) fault("a thread ended with copies in flight");
                    yield(Stop::finished);
                  }
                  return std::move(fiber.scheduler);
                }};
}

int in_order(int index, int count) { return machine.reversed ? count - 1 - index : index; }

/// Until its next barrier or its end. Returns which.
Stop run_warp(int warp) {
  const auto first = machine.fibers.begin() + std::ptrdiff_t{warp} * warp_threads;
  while (first->stop != Stop::finished) {
    for (int lane = 0; lane < warp_threads; ++lane) {
      Fiber& fiber = first[in_order(lane, warp_threads)];
      block->running = &fiber;
      fiber.self = std::move(fiber.self).resume();
    }
    if (std::any_of(first, first + warp_threads,
                    [&](const Fiber& fiber) { return fiber.stop != first->stop; })) {
      fault("the threads of a warp stopped at different instructions");
    }
    if (first->stop == Stop::barrier || machine.fault != nullptr) break;
  }
  return first->stop;
}

void run_block() {
  constexpr cuda::Pair not_a_number = 0xffffffff;
  std::ranges::fill(block->shared, cuda::Vector{{not_a_number, not_a_number, not_a_number, not_a_number}});
  for (int index = 0; index < block->threads; ++index) {
    machine.fibers[index].stop = Stop::ready;
    machine.fibers[index].exchanges = 0;
  }
  const int warps = block->threads / warp_threads;
  for (int waiting = warps; waiting > 0 && machine.fault == nullptr;) {
    waiting = 0;
    for (int warp = 0; warp < warps; ++warp)
      waiting += run_warp(in_order(warp, warps)) == Stop::barrier ? 1 : 0;
    if (waiting != 0 && waiting != warps) fault("a warp ended while others wait at a barrier");
  }
}

}  // namespace

void run_grid(const cuda::Hardware& hardware, cuda::Grid grid, const std::function<void()>& kernel) {
  constexpr int max_threads = 1024;
  constexpr int max_grid_y = 65535;
  if (grid.x < 1 || grid.y < 1 || grid.y > max_grid_y || grid.threads < 1 || grid.threads > max_threads ||
      grid.threads % warp_threads != 0 || grid.shared_bytes > hardware.shared_per_block) {
    throw DeviceFault(fmt::format("emulator: cannot launch {}x{} blocks of {} threads and {} bytes", grid.x,
                                  grid.y, grid.threads, grid.shared_bytes));
  }
  while (std::ssize(machine.fibers) < grid.threads) add_fiber();
  Block current{.threads = grid.threads,
                .shared = std::vector<cuda::Vector>(grid.shared_bytes / sizeof(cuda::Vector))};
  block = &current;
  machine.kernel = &kernel;
  const bool backwards = machine.reversed;
  const int blocks = grid.x * grid.y;
  for (int index = 0; index < blocks && machine.fault == nullptr; ++index) {
    const int number = backwards ? blocks - 1 - index : index;
    current.x = number % grid.x;
    current.y = number / grid.x;
    run_block();
    machine.reversed = !machine.reversed;
  }
  machine.reversed = !backwards;
  machine.kernel = nullptr;
  block = nullptr;
  if (machine.fault != nullptr) {
    machine.fibers.clear();
    throw DeviceFault(fmt::format("emulator: {}", std::exchange(machine.fault, nullptr)));
  }
}

void barrier() {
  ++running().barriers;
  yield(Stop::barrier);
}

const WarpOffers& exchange(Offer offer) {
  WarpOffers& offers = machine.offers.at(running().exchanges++ % 2);
  offers.at(running().index % warp_threads) = offer;
  yield(Stop::exchange);
  return offers;
}

void fault(const char* what) {
  if (machine.fault == nullptr) machine.fault = what;
}

float half_value(std::uint32_t bits) {
  static const std::vector<float> values = [] {
    std::vector<float> table(1 << 16);
    for (int half = 0; half < std::ssize(table); ++half)
      table[half] = static_cast<float>(reference::from_half(static_cast<std::uint16_t>(half)));
    return table;
  }();
  return values[bits & 0xffff];
}

}  // namespace brood::emulator
