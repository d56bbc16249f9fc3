#pragma once

#include <memory>

#include "engine/inference/classifier.h"
#include "engine/inference/folded_network.h"

namespace brood {

/// `network` is padded for the CPU. An image's logits depend neither on its batch nor on the number of cores.
std::unique_ptr<Classifier> make_cpu_classifier(const FoldedNetwork& network, const DeviceInfo& cpu);

}  // namespace brood
