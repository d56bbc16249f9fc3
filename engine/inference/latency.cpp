#include "engine/inference/latency.h"

#include <algorithm>

#include "engine/program/program.h"
#include "kernels/random.h"

namespace brood {

double seconds_per_batch(Classifier& classifier, ImageShape image, int batch, double seconds) {
  std::vector<std::uint8_t> pixels(image.values() * batch);
  for (std::size_t index = 0; index < pixels.size(); ++index) pixels[index] = random_bits(0, index);
  classifier.logits(pixels);
  std::vector<double> times;
  for (const Stopwatch whole; times.size() < 3 || whole.seconds() < seconds;) {
    const Stopwatch call;
    classifier.logits(pixels);
    times.push_back(call.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double measure_latency(const Architecture& architecture, ImageShape image, int classes, Device& device) {
  constexpr double seconds = 0.02;
  constexpr float any_value = 0.001F;  // not zero, which may be skipped
  Model model{architecture, image, std::vector<std::string>(classes)};
  const Program program = compile(architecture, {.image = image, .classes = classes, .batch = 1});
  for (const ParameterTensor& tensor : program.tensors) {
    model.tensors.push_back({tensor.name, tensor.shape, std::vector<float>(tensor.size(), any_value)});
  }
  return seconds_per_batch(*make_classifier(model, device, 1), image, 1, seconds);
}

}  // namespace brood
