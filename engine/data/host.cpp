#include "engine/data/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>

#include "engine/cpu/machine.h"
#include "kernels/errors.h"

namespace brood {

void run_on_all_cores(std::int64_t count, const std::function<void(std::int64_t index)>& task) {
  std::atomic<std::int64_t> next = 0;
  std::mutex mutex;
  std::int64_t first_failed = count;
  std::exception_ptr failure;
  const auto work = [&] {
    std::int64_t index = 0;
    try {
      while ((index = next++) < count) task(index);
    } catch (...) {
      next = count;
      const std::lock_guard lock(mutex);
      if (index < first_failed) failure = std::current_exception();
      first_failed = std::min(first_failed, index);
    }
  };
  static const int cores = cpu::inspect_machine().cores;
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 < std::min<std::int64_t>(cores, count))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  if (failure) std::rethrow_exception(failure);
}

void run_in_blocks(std::int64_t count, std::int64_t item_bytes,
                   const std::function<void(std::int64_t first, std::int64_t count)>& task) {
  constexpr std::int64_t block_bytes = 100'000;
  const std::int64_t items = std::max<std::int64_t>(block_bytes / item_bytes, 1);
  run_on_all_cores((count + items - 1) / items,
                   [&](std::int64_t block) { task(block * items, std::min(items, count - block * items)); });
}

void require_host_memory(std::int64_t images, ImageShape shape, int bytes_per_value) {
  constexpr double mebibyte = 1 << 20;
  constexpr double bytes_for_the_audit = 100;
  if (images > max_images)
    throw BadInput(fmt::format("there are {} images, and the limit is {}", images, max_images));
  const double needed = static_cast<double>(images) *
                        (static_cast<double>(shape.values()) * bytes_per_value + bytes_for_the_audit);
  const auto available = static_cast<double>(cpu::inspect_machine().available_bytes);
  if (needed <= available) return;
  throw BadInput(fmt::format(
      "{} images of {}x{}x{} take {:.0f} MiB, and {:.0f} MiB of memory are available; use fewer or smaller "
      "images (--image-size shrinks image files as they are read)",
      images, shape.channels, shape.height, shape.width, needed / mebibyte, available / mebibyte));
}

std::vector<std::uint8_t> reserve_pixels(std::int64_t images, ImageShape shape) {
  require_host_memory(images, shape);
  std::vector<std::uint8_t> pixels;
  pixels.reserve(images * shape.values());
  return pixels;
}

}  // namespace brood
