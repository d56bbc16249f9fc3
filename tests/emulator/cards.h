// The emulator's cards, and what tests may see or change of them.
#pragma once

#include <array>
#include <atomic>

#include "kernels/cuda/runtime.h"

namespace brood::emulator {

struct Card {
  cuda::Hardware hardware;
  std::int64_t total_bytes = std::int64_t{8} << 30;
  std::atomic<std::int64_t> used_bytes = 0;
  std::atomic<std::int64_t> peak_bytes = 0;
  std::atomic<int> reads = 0;  ///< copies to the host
  std::atomic<int> captures = 0;
};

/// The limits of an H100, and those of compute capability 8.6, 8.9 and 12.0. Both have few multiprocessors,
/// so that even on small tensors a block takes several tiles.
inline std::array<Card, 2> cards{{{{90, 2, 227 << 10, 228 << 10}}, {{86, 2, 99 << 10, 100 << 10}}}};

}  // namespace brood::emulator
