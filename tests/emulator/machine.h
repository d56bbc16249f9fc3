// A GPU on the host: every thread of a block is a fiber that yields at each barrier and warp-wide
// instruction.
//
// To bring out races, a warp runs all the way to its next barrier before another starts, and blocks, warps
// and threads go in opposite orders from one block or launch to the next. Shared memory starts as NaNs, and
// asynchronous copies arrive only when they are waited for.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "kernels/cuda/simt_types.h"

namespace brood::emulator {

/// What a thread shows the rest of its warp.
union Offer {
  std::array<float, 12> floats;
  cuda::Vector vector;
};
using WarpOffers = std::array<Offer, cuda::warp_threads>;

struct Copy {
  cuda::Vector* to;
  cuda::Vector value;
  int batch;
};

struct Thread {
  int index = 0;
  std::vector<Copy> copies;
  int batches = 0;
  std::uint64_t barriers = 0;
};

struct Block {
  int x = 0;
  int y = 0;
  int threads = 0;
  std::vector<cuda::Vector> shared;
  Thread* running = nullptr;
};

inline thread_local Block* block = nullptr;

/// Throws DeviceFault for a launch past the hardware's limits, a divergent warp, or a call of `fault`.
void run_grid(const cuda::Hardware& hardware, cuda::Grid grid, const std::function<void()>& kernel);

/// Adds the work to the stream, or to the graph that it captures. Throws DeviceFault unless the stream's card
/// is the current one.
void submit(const cuda::Stream& stream, std::function<void()> work);

// For kernels.
void barrier();
const WarpOffers& exchange(Offer offer);
void fault(const char* what);

float half_value(std::uint32_t bits);

}  // namespace brood::emulator
