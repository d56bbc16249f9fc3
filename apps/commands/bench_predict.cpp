#include "apps/input/options.h"
#include "apps/output/output.h"
#include "apps/prediction.h"
#include "engine/inference/latency.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const int batch = arguments.parse("--batch", parse_int, 1, 65536);
  const double duration = arguments.parse("--seconds", parse_real, 0, 3600);
  const OpenModel model = open_model(arguments, batch);
  const double seconds = seconds_per_batch(*model.classifier, model.image, batch, duration);
  print({{"device", model.device->info().name},
         {"batch", batch},
         {"milliseconds_per_batch", seconds * 1e3},
         {"images_per_second", batch / seconds}},
        arguments);
}

}  // namespace

Command bench_predict_command() {
  return {"bench predict",
          "Time a trained network alone, on random images that are already in memory",
          "brood bench predict runs/pets --batch 256",
          {model_option(),
           {"--batch", "N", "images in each call", false, "1"},
           {"--seconds", "S", "about how long to measure", false, "1"},
           one_device_option()},
          run};
}

}  // namespace brood
