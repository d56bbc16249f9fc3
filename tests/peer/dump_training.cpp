// Trains a genome for ten steps and writes all that PyTorch needs to repeat them, and what it should then
// find.
#include <fmt/format.h>

#include <exception>
#include <string>

#include "engine/data/data_set.h"
#include "engine/device_choice.h"
#include "engine/model_file.h"
#include "engine/network.h"
#include "kernels/augment.h"

namespace brood {
namespace {

constexpr int steps = 10;
constexpr int classes = 3;

/// Noise, brighter or darker by class.
std::shared_ptr<const ImageSet> learnable_images(ImageShape shape, int count) {
  auto images = std::make_shared<ImageSet>(random_images(shape, count, classes, 1));
  for (std::size_t index = 0; index < images->pixels.size(); ++index) {
    images->pixels[index] = images->pixels[index] / 2 + 50 * images->labels[index / shape.values()];
  }
  return images;
}

/// Fresh norms have γ = 1 and β = 0, which would hide a mix-up among them.
void scatter_norms(Network& network) {
  std::vector<NamedTensor> tensors = network.weights();
  std::uint64_t counter = 0;
  for (NamedTensor& tensor : tensors) {
    if (tensor.shape.size() > 1) continue;
    for (float& value : tensor.values)
      value += static_cast<float>(random_unit(random_bits(2, counter++)) - 0.5);
  }
  network.set_weights(tensors);
}

/// The images, NHWC, and the labels that the pass reads next.
std::vector<NamedTensor> next_batch(Network& network, const Pass& pass, const ImageSet& set) {
  const auto& op = std::get<Augment>(pass.ops.front());
  const auto [batch, height, width] = op.extent;
  const StepState state = network.state();
  NamedTensor images{"images", {batch, height, width, op.image_channels}};
  NamedTensor labels{"labels", {batch}};
  for (int place = 0; place < batch; ++place) {
    const Sample sample = draw_sample(op, state, set.count(), place);
    labels.values.push_back(static_cast<float>(set.labels[sample.image]));
    for (int index = 0; index < set.shape.values(); ++index) {
      const int pixel = index / op.image_channels;
      images.values.push_back(sample_value(op, {set.pixels.data()}, sample, pixel / width, pixel % width,
                                           {index % op.image_channels}));
    }
  }
  return {images, labels};
}

void dump(Device& device, const std::string& genome, int batch, int side, const std::string& path) {
  const ImageShape shape{3, side, side + 1};
  const ProgramOptions options{.image = shape,
                               .classes = classes,
                               .batch = batch,
                               .evaluation_images = batch,
                               .padding = 1,
                               .flip = Flip::random,
                               .schedule = {2, {0, steps - 1}, {0.001F, 0.01F}},
                               .weight_decay = 0.01F,
                               .nesterov = true,
                               .decay_norms = false,
                               .label_smoothing = 0.1F};
  Model record{parse_architecture(genome), shape, std::vector<std::string>(classes)};
  const auto add = [&](const std::string& group, const std::vector<NamedTensor>& tensors) {
    for (const NamedTensor& tensor : tensors) {
      record.tensors.push_back({group + "/" + tensor.name, tensor.shape, tensor.values});
    }
  };
  const auto images = learnable_images(shape, 3 * batch);
  const auto resident = device.upload(images);
  const auto lane = device.make_lane(Sharing::population);
  Network network(*lane, compile(record.architecture, options, device.target(Sharing::population)), 0);
  scatter_norms(network);
  add("initial", network.weights());

  for (int step = 0; step < steps; ++step) {
    const std::string group = fmt::format("step{}", step);
    add(group, next_batch(network, network.program().training, *images));
    network.train(resident->span(), 1);
    add(group, {{"logits", {batch, classes}, network.logits()}});
    if (step == 0) add("gradients", network.gradients());
  }
  add("final", network.weights());

  add("evaluation", next_batch(network, network.program().evaluation, *images));
  network.evaluate({resident->span().pixels, resident->span().labels, batch});
  add("evaluation", {{"logits", {batch, classes}, network.logits()}});
  write_model(path, record);
}

}  // namespace
}  // namespace brood

int main(int count, char** words) {
  if (count != 6) {
    fmt::print(stderr, "usage: brood_dump_training DEVICE GENOME BATCH SIDE FILE\n");
    return 2;
  }
  try {
    brood::dump(*brood::open_device(words[1]), words[2], std::stoi(words[3]), std::stoi(words[4]), words[5]);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
  return 0;
}
