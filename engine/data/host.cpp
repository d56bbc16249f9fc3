#include "engine/data/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "engine/cpu/machine.h"
#include "kernels/errors.h"

namespace brood {

void run_on_all_cores(std::int64_t count, const std::function<void(std::int64_t index)>& task) {
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    try {
      for (std::int64_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  static const int cores = cpu::inspect_machine().cores;
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 < std::min<std::int64_t>(cores, count))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

void require_host_memory(std::int64_t images, ImageShape shape, int bytes_per_value) {
  constexpr double mebibyte = 1 << 20;
  const double needed = static_cast<double>(images) * static_cast<double>(shape.values()) * bytes_per_value;
  const auto available = static_cast<double>(cpu::inspect_machine().available_bytes);
  if (needed <= available) return;
  throw BadInput(fmt::format(
      "{} images of {}x{}x{} take {:.0f} MiB, and {:.0f} MiB of memory are available; use fewer images or a "
      "smaller --image-size",
      images, shape.channels, shape.height, shape.width, needed / mebibyte, available / mebibyte));
}

}  // namespace brood
