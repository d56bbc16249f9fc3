#include "tests/conformance/rig.h"

#include <algorithm>
#include <cmath>

#include "kernels/random.h"
#include "tests/reference/ops.h"

namespace brood::conformance {
namespace {

using reference::HostArena;
using Role = ParameterTensor::Role;

/// Shows a write past the end of the arena.
constexpr std::int64_t guard_bytes = 4096;

int image_count(const Case& test) { return 2 * test.batch - test.batch / 3; }

/// `spread` is in [-1, 1).
double starting_value(const ParameterTensor& tensor, double spread) {
  const double fan_in = static_cast<double>(tensor.inputs.size()) * tensor.taps;
  if (tensor.role == Role::convolution) return spread * std::sqrt(6 / fan_in);
  if (tensor.role == Role::classifier) return spread * std::sqrt(3 / fan_in);
  if (tensor.role == Role::running_variance) return 1.5 + spread / 2;
  if (tensor.role == Role::gamma) return (std::abs(spread) < 0.1 ? -1 : 1) + spread / 2;
  return spread / 2;
}

void set_parameter(HostArena& arena, const Program& program, Offset index, float value) {
  arena.set(program.parameters + index * 4, value);
  if (program.elements != absent) arena.set(program.elements + index * 2, reference::to_half(value));
}

HostArena starting_arena(const Program& program, const Target& target, int batch) {
  HostArena arena(program.arena_bytes + guard_bytes, target.element_bytes);
  std::ranges::fill(arena.bytes().first(program.zeroed_bytes), std::byte{});
  // A batch's mean loss shares the scale among its images, so a small batch overflows sooner.
  arena.set(0, StepState{.step = 3, .loss_scale = std::min(8192.0F, 64.0F * static_cast<float>(batch))});
  std::ranges::copy(std::as_bytes(std::span(program.segments)),
                    arena.bytes().begin() + program.segment_table);
  std::ranges::copy(std::as_bytes(std::span(program.matrices)), arena.bytes().begin() + program.matrix_table);
  const Offset velocities = std::get<Update>(first_op<Update>(program.training).front()).velocities;
  for (const ParameterTensor& tensor : program.tensors) {
    tensor.for_each_index([&](Offset index) {
      const auto spread = [&](int purpose) { return 2 * random_unit(random_bits(purpose, index)) - 1; };
      set_parameter(arena, program, index, static_cast<float>(starting_value(tensor, spread(1))));
      if (tensor.trainable()) arena.set(velocities + index * 4, static_cast<float>(spread(2) / 50));
    });
  }
  for (const int index : program.ones) set_parameter(arena, program, index, 1);
  return arena;
}

}  // namespace

ImageSet make_images(ImageShape shape, int count, int classes) {
  ImageSet images{shape};
  for (int image = 0; image < count; ++image) {
    const int label = random_below(random_bits(3, image), classes);
    images.labels.push_back(label);
    for (int value = 0; value < shape.values(); ++value) {
      const int noise = random_below(random_bits(4, images.pixels.size()), 176);
      images.pixels.push_back(static_cast<std::uint8_t>(noise + 80 * label / (classes - 1)));
    }
  }
  return images;
}

ProgramOptions demanding_options(const Case& test) {
  return {.image = test.image,
          .classes = test.classes,
          .batch = test.batch,
          .evaluation_images = image_count(test),
          .normalisation = {{120, 125, 110, 131}, {62, 58, 67, 71}},
          .seed = 5,
          .padding = 1,
          .flip = test.batch % 2 == 0 ? Flip::random : Flip::alternating,
          .cutout = std::min(test.image.height, test.image.width) / 2,
          .schedule = {3, {0, 2, 50}, {0.01F, 0.05F, 0.002F}},
          .weight_decay = 0.02F,
          .nesterov = test.batch % 2 == 0,
          .decay_norms = test.batch % 3 == 0,
          .label_smoothing = 0.1F,
          .muon_share = test.muon ? 2.0F : 0.0F,
          .muon_momentum = 0.7F};
}

Rig::Rig(Device& device, Sharing sharing, const Case& test)
    : Rig(device, sharing, test, demanding_options(test)) {}

Rig::Rig(Device& device, Sharing sharing, const Case& test, const ProgramOptions& options)
    : architecture(parse_architecture(test.genome)),
      options(options),
      target(device.target(sharing)),
      program(compile(architecture, options, target)),
      images(std::make_shared<ImageSet>(make_images(test.image, options.evaluation_images, test.classes))),
      device_images(device.upload(images)),
      lane(device.make_lane(sharing)),
      arena(lane->allocate(program.arena_bytes + guard_bytes)) {
  arena->write(0, starting_arena(program, target, test.batch).bytes());
}

void Rig::run(std::span<const Op> ops, int times) { arena->prepare(ops, device_images->span())->run(times); }

HostArena Rig::snapshot() const {
  HostArena copy(program.arena_bytes + guard_bytes, target.element_bytes);
  arena->read(0, copy.bytes());
  return copy;
}

StepState Rig::state() const {
  StepState state;
  arena->read(0, std::as_writable_bytes(std::span(&state, 1)));
  return state;
}

void Rig::set_state(const StepState& state) { arena->write(0, std::as_bytes(std::span(&state, 1))); }

void Rig::fill(const std::string& tensor_name, float value) {
  HostArena copy = snapshot();
  const auto index =
      std::ranges::find(program.tensors, tensor_name, &ParameterTensor::name) - program.tensors.begin();
  program.tensors.at(index).for_each_index([&](int place) { set_parameter(copy, program, place, value); });
  arena->write(0, copy.bytes());
}

reference::Tensors Rig::tensors(Offset array) const {
  const std::vector<double> values = snapshot().floats(array, program.parameter_count);
  reference::Tensors named;
  for (const ParameterTensor& tensor : program.tensors) {
    std::vector<double>& logical = named[tensor.name];
    tensor.for_each_index([&](int index) { logical.push_back(values[index]); });
  }
  return named;
}

reference::Batch Rig::next_batch(const Pass& pass) const {
  const HostArena copy = snapshot();
  const auto& op = std::get<Augment>(first_op<Augment>(pass).front());
  const reference::Expectations outputs = reference::expect(op, {copy, copy, target, host_images()});
  const std::vector<double>& labels = outputs.back().values.values;
  return {
      op.extent,
      reference::tabulate(op.extent.rows(), op.image_channels * op.patch * op.patch, outputs.front().values),
      {labels.begin(), labels.end()}};
}

}  // namespace brood::conformance
