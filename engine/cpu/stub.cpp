#include "engine/backends.h"
#include "engine/cpu/cpu_classifier.h"
#include "engine/cpu/cpu_device.h"
#include "kernels/errors.h"

namespace brood {
namespace {

[[noreturn]] void refuse() {
  throw BadInput(
      "this is a portable build, which has no CPU back end; use a GPU, or build without BROOD_PORTABLE");
}

}  // namespace

std::unique_ptr<Classifier> make_cpu_classifier(const FoldedNetwork& /*network*/, const DeviceInfo& /*cpu*/) {
  refuse();
}

std::unique_ptr<Device> open_cpu_device(int /*cores*/) { refuse(); }

std::unique_ptr<Device> open_cpu_device() { return open_cpu_device(0); }

}  // namespace brood
