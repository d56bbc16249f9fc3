#include <fmt/format.h>

#include "apps/output/output.h"
#include "engine/backends.h"
#include "engine/data/data_set.h"
#include "engine/device_choice.h"
#include "ga/network/resident_data.h"
#include "ga/version.h"

namespace brood {
namespace {

constexpr int classes = 4;

/// Noise, brighter in every other row, column, both or neither: a pattern that only a 3x3 convolution can
/// see.
std::shared_ptr<const ImageSet> striped_images(int count, std::uint64_t seed) {
  constexpr int side = 8;
  ImageSet images = random_images({1, side, side}, count, classes, seed);
  for (int index = 0; index < std::ssize(images.pixels); ++index) {
    const int label = images.labels[index / (side * side)];
    const int row = index / side % 2;
    const int column = index % 2;
    const int bright = (label % 2 * row + label / 2 * column) % 2;
    images.pixels[index] = static_cast<std::uint8_t>(images.pixels[index] / 2 + bright * 127);
  }
  return std::make_shared<const ImageSet>(std::move(images));
}

/// Trains a network with every kind of unit, twice. Throws unless it learns, and does so identically.
void self_test(Device& device) {
  constexpr double least_accuracy = 0.95;
  const ResidentData resident(device, classes, striped_images(512, 1), striped_images(200, 2));
  const TrainingTask task{parse_architecture("S2-B16x1-Pmax-D8x2c8-Pavg-R16x1-C16x1"),
                          {.batch = 32, .epochs = 6, .rate = 0.05F, .muon_rate = 0.05F}};
  const std::unique_ptr<Lane> lane = device.make_lane(Sharing::population);
  const auto train_once = [&] {
    return train(*lane, device.target(Sharing::population), task, resident.data(), {.keep_weights = true});
  };
  const Outcome first = train_once();
  if (first.status != Status::ok) throw std::runtime_error(first.reason);
  if (first.accuracies.front() < least_accuracy) {
    throw std::runtime_error(fmt::format("accuracy {:.3f} on an easy task", first.accuracies.front()));
  }
  if (train_once().weights != first.weights) throw std::runtime_error("the same seed gave different weights");
}

struct Findings {
  Table devices{{"device", "name", "memory_bytes", "lanes", "self_test", "problem"}};
  Table versions{{"device", "component", "version"}};
  int passed = 0;
  int failed = 0;
};

/// A device that cannot be opened counts as a failure only if it was `expected` to work.
void examine(const std::string& name, bool expected, Findings& findings) {
  std::unique_ptr<Device> device;
  DeviceInfo info{.default_lanes = 0};
  std::string verdict = "passed";
  std::string problem;
  try {
    device = open_device(name);
    info = device->info();
    for (const auto& [component, number] : info.versions)
      findings.versions.rows.push_back({name, component, number});
    self_test(*device);
    ++findings.passed;
  } catch (const std::exception& error) {
    verdict = device ? "failed" : "unavailable";
    problem = error.what();
    if (device || expected) ++findings.failed;
  }
  findings.devices.rows.push_back({name, info.name, info.memory_bytes, info.default_lanes, verdict, problem});
}

void run(const Arguments& arguments) {
  Findings findings;
  if (arguments.has("--device")) {
    open_device(arguments.text("--device"));  // A name that cannot be opened is bad input, not a finding.
    examine(arguments.text("--device"), true, findings);
  } else {
    examine("cpu", false, findings);
    const CudaAvailability cuda = cuda_availability();
    if (cuda.devices == 0) examine("cuda", cuda.gpu_present, findings);
    for (int index = 0; index < cuda.devices; ++index) examine(fmt::format("cuda:{}", index), true, findings);
  }
  const bool healthy = findings.failed == 0 && findings.passed > 0;
  print({{"version", std::string(version())},
         {"devices", findings.devices},
         {"versions", findings.versions},
         {"self_test", healthy ? "passed" : "failed"}},
        arguments);
  if (!healthy) throw std::runtime_error("a device does not work; its row says why");
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "List the devices and library versions, and train a small network on each device as a self-test",
          "brood doctor",
          {{"--device", "NAME", "examine only this one: cpu, cuda or cuda:N [all]"}},
          run};
}

}  // namespace brood
