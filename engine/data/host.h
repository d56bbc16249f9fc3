// The cores and the memory that loading may use.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/architecture.h"

namespace brood {

inline constexpr std::int64_t max_images = 100'000'000;

/// Runs tasks 0 to count - 1 on all cores. After a failure it starts no more, and rethrows that of the
/// earliest task.
void run_on_all_cores(std::int64_t count, const std::function<void(std::int64_t index)>& task);

/// The same, for items of `item_bytes` that are taken in runs: long enough to be worth a read from a file,
/// and short enough to stay in the cache.
void run_in_blocks(std::int64_t count, std::int64_t item_bytes,
                   const std::function<void(std::int64_t first, std::int64_t count)>& task);

/// Throws BadInput, with the sizes and the remedy, unless that many images fit in the available memory.
void require_host_memory(std::int64_t images, ImageShape shape, int bytes_per_value = 1);

/// Empty, with room for that many images. Throws as `require_host_memory` does.
std::vector<std::uint8_t> reserve_pixels(std::int64_t images, ImageShape shape);

}  // namespace brood
