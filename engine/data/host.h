// The cores and the memory that loading may use.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/architecture.h"

namespace brood {

/// Runs tasks 0 to count - 1 on all cores. After a failure it starts no more, and rethrows.
void run_on_all_cores(std::int64_t count, const std::function<void(std::int64_t index)>& task);

/// Throws BadInput, with the sizes and the remedy, unless that many images fit in the available memory.
void require_host_memory(std::int64_t images, ImageShape shape, int bytes_per_value = 1);

}  // namespace brood
