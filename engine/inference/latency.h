// How long prediction takes.
#pragma once

#include "engine/inference/classifier.h"

namespace brood {

/// The median time of a call on `batch` random images, over about `seconds` and at least three calls.
double seconds_per_batch(Classifier& classifier, ImageShape image, int batch, double seconds);

/// The time that `brood predict` would take for the network on one image, whatever its weights. It takes
/// about 30 ms, and the device should be idle. Throws as `compile` and `make_classifier` do.
double measure_latency(const Architecture& architecture, ImageShape image, int classes, Device& device);

}  // namespace brood
