#include "ga/speed.h"

#include <algorithm>

#include "engine/data/data_set.h"
#include "engine/network.h"
#include "ga/designs.h"
#include "ga/resident_data.h"

namespace brood {

double measure_speed(Device& device, const Problem& problem, double seconds) {
  // Large enough to fill the device, and small enough for a step to take a few hundredths of a second.
  const double size = problem.gpu ? 4e9 : 1e8;
  const int batch = problem.gpu ? 256 : 64;
  const TrainingTask task{designs_for(problem, size).front(),
                          {.batch = batch, .epochs = 1e6, .rate = 1e-3F, .muon_rate = 1e-3F}};
  const ResidentData resident(
      device, problem.classes,
      std::make_shared<const ImageSet>(random_images(problem.image, batch, problem.classes, 0)), nullptr);
  const std::unique_ptr<Lane> lane = device.make_lane(Sharing::alone);
  Network network(*lane, compile_training(task, resident.data(), device.target(Sharing::alone)), 0);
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
