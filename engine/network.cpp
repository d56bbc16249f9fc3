#include "engine/network.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "engine/half_precision.h"
#include "engine/initialisation.h"
#include "engine/slicer.h"
#include "kernels/errors.h"
#include "kernels/formulas.h"

namespace brood {
namespace {

template <class T>
void write_value(Arena& arena, Offset offset, const T& value) {
  arena.write(offset, std::as_bytes(std::span(&value, 1)));
}

template <class T>
std::vector<T> read_array(Arena& arena, Offset offset, std::int64_t count) {
  std::vector<T> values(count);
  if (count > 0) arena.read(offset, std::as_writable_bytes(std::span(values)));
  return values;
}

NamedTensor gather(const ParameterTensor& tensor, const std::vector<float>& padded) {
  NamedTensor named{tensor.name, tensor.shape};
  named.values.reserve(tensor.size());
  tensor.for_each_index([&](int index) { named.values.push_back(padded[index]); });
  return named;
}

const Loss& loss_of(const Pass& pass) {
  return std::get<Loss>(
      *std::ranges::find_if(pass.ops, [](const Op& op) { return std::holds_alternative<Loss>(op); }));
}

}  // namespace

Network::Network(Lane& lane, Program program, std::uint64_t seed)
    : program_(std::move(program)), arena_(lane.allocate(program_.arena_bytes)) {
  arena_->zero(0, program_.zeroed_bytes);
  write_value(*arena_, 0, StepState{});
  arena_->write(program_.segment_table, std::as_bytes(std::span(program_.segments)));
  if (!program_.matrices.empty())
    arena_->write(program_.matrix_table, std::as_bytes(std::span(program_.matrices)));
  set_parameters(initial_parameters(program_, seed));
}

void Network::train(ImageSpan images, int steps) {
  if (images.count < loss_of(program_.training).batch)
    throw std::invalid_argument("fewer training images than a batch");
  Executable& step = prepared(training_, program_.training, images);
  if (steps == 0) return;
  step.run(steps);
  evaluated_last_ = false;
}

void Network::set_pace(double origin, double pace) {
  write_value(*arena_, offsetof(StepState, schedule_origin), origin);
  write_value(*arena_, offsetof(StepState, schedule_pace), pace);
}

StepState Network::state() { return read_array<StepState>(*arena_, 0, 1).front(); }

double Network::take_mean_loss() {
  const StepState now = state();
  const std::int64_t steps = now.step - loss_since_step_;
  if (steps == 0) return std::numeric_limits<double>::quiet_NaN();
  loss_since_step_ = now.step;
  arena_->zero(offsetof(StepState, loss), sizeof now.loss);
  return static_cast<double>(now.loss) / loss_unit / static_cast<double>(steps);
}

double Network::evaluate(ImageSpan images, const std::function<void()>& between_slices) {
  if (images.count < 1 || images.count > program_.evaluation_images) {
    throw std::invalid_argument(fmt::format("cannot evaluate {} images with a program compiled for up to {}",
                                            images.count, program_.evaluation_images));
  }
  Executable& pass = prepared(evaluation_, program_.evaluation, images);
  arena_->zero(offsetof(StepState, evaluation_batch), sizeof(StepState::evaluation_batch));
  evaluated_last_ = true;
  Slicer slicer;
  for (int batches = (images.count - 1) / loss_of(program_.evaluation).batch + 1; batches > 0;) {
    if (between_slices) between_slices();
    batches -= slicer.run_slice(batches, [&](int count) { pass.run(count); });
  }
  return static_cast<double>(arena_->count_correct(program_.predictions, images)) / images.count;
}

std::vector<std::int32_t> Network::predictions() {
  return read_array<std::int32_t>(*arena_, program_.predictions, evaluation_.images.count);
}

std::vector<float> Network::logits() {
  const Pass& pass = evaluated_last_ ? program_.evaluation : program_.training;
  const Loss& loss = loss_of(pass);
  const auto padded = read_array<float>(*arena_, pass.logits, std::int64_t{loss.batch} * loss.outputs);
  std::vector<float> logits;
  for (auto row = padded.begin(); row != padded.end(); row += loss.outputs)
    logits.insert(logits.end(), row, row + loss.classes);
  return logits;
}

std::vector<NamedTensor> Network::weights() {
  const auto padded = parameters();
  std::vector<NamedTensor> tensors;
  for (const ParameterTensor& tensor : program_.tensors) tensors.push_back(gather(tensor, padded));
  return tensors;
}

void Network::set_weights(std::span<const NamedTensor> tensors) {
  auto padded = parameters();
  for (const NamedTensor& named : tensors) {
    const auto tensor = std::ranges::find(program_.tensors, named.name, &ParameterTensor::name);
    if (tensor == program_.tensors.end())
      throw BadInput(fmt::format("the network has no tensor named {}", named.name));
    if (named.shape != tensor->shape || std::ssize(named.values) != tensor->size()) {
      throw BadInput(fmt::format("tensor {} has shape {} and {} values, but the network needs shape {}",
                                 named.name, named.shape, named.values.size(), tensor->shape));
    }
    auto value = named.values.begin();
    tensor->for_each_index([&](int index) { padded[index] = *value++; });
  }
  set_parameters(padded);
}

std::vector<NamedTensor> Network::gradients() {
  const auto padded = read_array<float>(*arena_, program_.gradients, program_.parameter_count);
  std::vector<NamedTensor> tensors;
  for (const ParameterTensor& tensor : program_.tensors) {
    if (tensor.trainable()) tensors.push_back(gather(tensor, padded));
  }
  return tensors;
}

std::vector<std::byte> Network::snapshot() {
  std::vector<std::byte> bytes(sizeof loss_since_step_ + program_.checkpoint_bytes);
  std::memcpy(bytes.data(), &loss_since_step_, sizeof loss_since_step_);
  arena_->read(0, std::span(bytes).subspan(sizeof loss_since_step_));
  return bytes;
}

void Network::restore(std::span<const std::byte> snapshot) {
  if (snapshot.size() != sizeof loss_since_step_ + program_.checkpoint_bytes) {
    throw BadInput("the snapshot was taken from another network or on another kind of device");
  }
  std::memcpy(&loss_since_step_, snapshot.data(), sizeof loss_since_step_);
  arena_->write(0, snapshot.subspan(sizeof loss_since_step_));
}

Executable& Network::prepared(PreparedPass& slot, const Pass& pass, ImageSpan images) {
  const bool same_images = slot.images.pixels == images.pixels && slot.images.labels == images.labels &&
                           slot.images.count == images.count;
  if (!slot.executable || !same_images) slot = {images, arena_->prepare(pass.ops, images)};
  return *slot.executable;
}

std::vector<float> Network::parameters() {
  return read_array<float>(*arena_, program_.parameters, program_.parameter_count);
}

void Network::set_parameters(std::span<const float> parameters) {
  arena_->write(program_.parameters, std::as_bytes(parameters));
  if (program_.elements == absent) return;
  std::vector<std::uint16_t> halves(parameters.size());
  std::ranges::transform(parameters, halves.begin(), [](float value) { return to_half_bits(value); });
  arena_->write(program_.elements, std::as_bytes(std::span(halves)));
}

}  // namespace brood
