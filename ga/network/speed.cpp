#include "ga/network/speed.h"

#include <algorithm>

#include "engine/data/data_set.h"
#include "engine/network.h"
#include "ga/network/designs.h"
#include "ga/network/resident_data.h"

namespace brood {
namespace {

/// Even the smallest network grows with images past this many pixels, so a batch takes fewer of them.
constexpr std::int64_t most_pixels_at_full_batch = std::int64_t{256} * 256;

int batch_for(const Problem& problem) {
  const int full = problem.gpu ? 256 : 64;
  const std::int64_t pixels = std::int64_t{problem.image.height} * problem.image.width;
  return static_cast<int>(std::clamp<std::int64_t>(full * most_pixels_at_full_batch / pixels, 1, full));
}

/// Halves the batch until the network takes no more than half of the device's memory.
Program compile_to_fit(TrainingTask task, const TrainingData& data, Device& device) {
  for (;; task.recipe.batch /= 2) {
    Program program = compile_training(task, data, device.target(Sharing::alone));
    if (program.arena_bytes <= device.info().memory_bytes / 2 || task.recipe.batch == 1) return program;
  }
}

}  // namespace

double measure_speed(Device& device, const Problem& problem, double seconds) {
  // Large enough to fill the device, and small enough for a step to take a few hundredths of a second.
  const double size = problem.gpu ? 4e9 : 1e8;
  const int batch = batch_for(problem);
  const TrainingTask task{designs_for(problem, size).front(),
                          {.batch = batch, .epochs = 1e6, .rate = 1e-3F, .muon_rate = 1e-3F}};
  const ResidentData resident(
      device, problem.classes,
      std::make_shared<const ImageSet>(random_images(problem.image, batch, problem.classes, 0)), nullptr);
  const std::unique_ptr<Lane> lane = device.make_lane(Sharing::alone);
  Network network(*lane, compile_to_fit(task, resident.data(), device), 0);
  network.train(resident.data().training, 1);
  const Stopwatch stopwatch;
  int steps = 0;
  for (int more = 1; stopwatch.seconds() < seconds; more = 1 + steps / 4) {
    network.train(resident.data().training, more);
    steps += more;
  }
  return estimated_cost(network.program(), device.info()) * steps / stopwatch.seconds();
}

}  // namespace brood
