// The emulator's twin of kernels/cuda/hardware/simt.h, which documents these functions.
#pragma once

#include <bit>
#include <cmath>
#include <utility>

#include "engine/half_precision.h"
#include "tests/emulator/machine.h"

#define BROOD_DEVICE inline
#define BROOD_KERNEL(max_threads, min_blocks) void
#define BROOD_ARGUMENT const
#define BROOD_UNROLL_PRODUCTS

namespace brood::cuda {

inline constexpr bool batch_products = true;

inline int thread_index() { return emulator::block->running->index; }
inline int fresh_thread_index() { return thread_index(); }
inline int block_threads() { return emulator::block->threads; }
inline int block_x() { return emulator::block->x; }
inline int block_y() { return emulator::block->y; }
inline int warpgroup_index() { return thread_index() / warpgroup_threads; }
inline void sync_block() { emulator::barrier(); }

template <class T>
T shuffle_xor(T value, int mask) {
  const auto& offers = emulator::exchange({.vector = {{std::bit_cast<Pair>(value)}}});
  return std::bit_cast<T>(offers.at((thread_index() % warp_threads) ^ mask).vector.pair[0]);
}

inline int warp_maximum(int value) {
  for (const emulator::Offer& offer : emulator::exchange({.vector = {{static_cast<Pair>(value)}}}))
    value = std::max(value, static_cast<int>(offer.vector.pair[0]));
  return value;
}

/// Ticks with each barrier, and differs from thread to thread.
inline std::uint64_t clock_cycles() {
  return (std::uint64_t{1} << 40) + (emulator::block->running->barriers + thread_index()) * (1U << 15);
}

inline int atomic_add(int* sum, int value) { return std::exchange(*sum, *sum + value); }
inline void atomic_add(std::int64_t* sum, std::int64_t value) {
  *sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(*sum) + static_cast<std::uint64_t>(value));
}

inline std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) { return std::uint64_t{a} * b >> 32; }

inline char* stride_global(char* global, int count, int bytes) {
  return global + std::int64_t{count} * bytes;
}

inline Pair pack(float first, float second) { return to_half_bits(first) | Pair{to_half_bits(second)} << 16; }
inline FloatPair unpack(Pair pair) { return {emulator::half_value(pair), emulator::half_value(pair >> 16)}; }

template <class Function, class... Pairs>
Pair each_half(Function function, Pairs... pairs) {
  return pack(function(unpack(pairs).first...), function(unpack(pairs).second...));
}

inline Pair add(Pair a, Pair b) { return each_half(std::plus<>(), a, b); }
inline Pair subtract(Pair a, Pair b) { return each_half(std::minus<>(), a, b); }
inline Pair multiply_add(Pair a, Pair b, Pair c) {
  return each_half([](float x, float y, float z) { return x * y + z; }, a, b, c);
}
inline Pair maximum(Pair a, Pair b) {
  return each_half([](float x, float y) { return x > y || std::isnan(y) ? x : y; }, a, b);
}
inline Pair greater_mask(Pair a, Pair b) {
  return (unpack(a).first > unpack(b).first ? 0xffffU : 0) |
         (unpack(a).second > unpack(b).second ? 0xffff0000U : 0);
}

inline Vector* shared_memory() { return emulator::block->shared.data(); }
inline int shared_address(const Vector* shared) { return static_cast<int>(shared - shared_memory()); }

inline Vector load(const Vector* global) {
  if (reinterpret_cast<std::uintptr_t>(global) % sizeof(Vector) == 0) return *global;
  emulator::fault("a misaligned load");
  return {};
}

inline bool is_shared(int address) {
  if (address >= 0 && address < std::ssize(emulator::block->shared)) return true;
  emulator::fault("an access past the end of shared memory");
  return false;
}

inline void copy_async(Vector* shared, const Vector* global, bool real, Pair padding) {
  if (!is_shared(shared_address(shared))) return;
  const Pair now = real ? ~0U : padding;  // The old contents may be gone at any moment.
  *shared = {{now, now, now, now}};
  emulator::Thread& thread = *emulator::block->running;
  if (real) thread.copies.push_back({shared, load(global), thread.batches});
}

inline void commit_copies() { ++emulator::block->running->batches; }

template <int pending>
void wait_for_copies() {
  emulator::Thread& thread = *emulator::block->running;
  std::erase_if(thread.copies, [&](const emulator::Copy& copy) {
    const bool arrives = copy.batch < thread.batches - pending;
    if (arrives) *copy.to = copy.value;
    return arrives;
  });
}

template <Along along>
Vector load_four_blocks(int address) {
  const auto& rows = emulator::exchange({.vector = is_shared(address) ? shared_memory()[address] : Vector{}});
  const int lane = thread_index() % warp_threads;
  Vector result{};
  for (int block = 0; block < 4; ++block) {
    const auto half = [&](int row, int column) {
      return rows[8 * block + row].vector.pair[column / 2] >> (column % 2 * 16) & 0xffff;
    };
    const int first = lane % 4 * 2;
    result.pair[block] = along == Along::depth ? half(lane / 4, first) | half(lane / 4, first + 1) << 16
                                               : half(first, lane / 4) | half(first + 1, lane / 4) << 16;
  }
  return result;
}

inline void store_four_blocks(int address, Vector v) {
  const auto& addresses = emulator::exchange({.vector = {{static_cast<Pair>(address)}}});
  const int lane = thread_index() % warp_threads;
  for (int block = 0; block < 4; ++block) {
    const auto row = static_cast<int>(addresses[8 * block + lane / 4].vector.pair[0]);
    if (is_shared(row)) shared_memory()[row].pair[lane % 4] = v.pair[block];
  }
}

/// Thread 4r + q holds, at depths 2q and 2q + 1 and again 8 further, rows r and r + 8 of a, and column r of
/// b.
inline void warp_multiply(float* sums, Vector a, Pair b0, Pair b1) {
  emulator::Offer offer{};
  float* value = offer.floats.data();
  for (const Pair pair : {a.pair[0], a.pair[2], a.pair[1], a.pair[3], b0, b1}) {
    *value++ = unpack(pair).first;
    *value++ = unpack(pair).second;
  }
  const auto& offers = emulator::exchange(offer);
  const int lane = thread_index() % warp_threads;
  for (int sum = 0; sum < 4; ++sum) {
    for (int quarter = 0; quarter < 4; ++quarter) {
      const auto& row = offers[lane / 4 * 4 + quarter].floats;
      const auto& column = offers[(lane % 4 * 2 + sum % 2) * 4 + quarter].floats;
      for (int depth = 0; depth < 4; ++depth) sums[sum] += row[sum / 2 * 4 + depth] * column[8 + depth];
    }
  }
}

template <class... Arguments>
void launch(const Site& site, void (*kernel)(char*, Arguments...), Grid grid, const Arguments&... arguments) {
  emulator::submit(site.stream, [=, hardware = site.hardware, arena = site.arena] {
    emulator::run_grid(hardware, grid, [&] { kernel(arena, arguments...); });
  });
}

}  // namespace brood::cuda
