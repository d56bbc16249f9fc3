#include "engine/initialisation.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/hash.h"
#include "kernels/random.h"

namespace brood {
namespace {

using Role = ParameterTensor::Role;

/// PyTorch draws a layer's weights and its bias from ±1/√(inputs per output).
double uniform_bound(const ParameterTensor& weights) {
  return 1 / std::sqrt(static_cast<double>(weights.inputs.size()) * weights.taps);
}

void fill_uniform(std::vector<float>& parameters, const ParameterTensor& tensor, double bound,
                  std::uint64_t seed) {
  const std::uint64_t key = hash_text(tensor.name, seed);
  const auto spacing = static_cast<float>(bound * 0x1p-31);
  std::uint64_t counter = 0;
  tensor.for_each_index([&](int index) {
    parameters[index] =
        static_cast<float>(static_cast<std::int32_t>(random_bits(key, counter++) >> 32)) * spacing;
  });
}

}  // namespace

std::vector<float> initial_parameters(const Program& program, std::uint64_t seed) {
  std::vector<float> parameters(program.parameter_count);
  for (const int index : program.ones) parameters[index] = 1;
  const auto classifier = std::ranges::find(program.tensors, Role::classifier, &ParameterTensor::role);
  for (const ParameterTensor& tensor : program.tensors) {
    switch (tensor.role) {
      case Role::convolution:
      case Role::classifier:
        fill_uniform(parameters, tensor, uniform_bound(tensor), seed);
        break;
      case Role::bias:
        fill_uniform(parameters, tensor, uniform_bound(*classifier), seed);
        break;
      case Role::gamma:
      case Role::running_variance:
        tensor.for_each_index([&](int index) { parameters[index] = 1; });
        break;
      case Role::beta:
      case Role::running_mean:
        break;
    }
  }
  return parameters;
}

void start_as_identity(const Program& program, std::vector<float>& parameters) {
  const auto first = std::ranges::find(program.tensors, Role::convolution, &ParameterTensor::role);
  for (const ParameterTensor& tensor : std::span(first + 1, program.tensors.end())) {
    if (tensor.role != Role::convolution || tensor.taps == 1 || tensor.outputs.size() < tensor.inputs.size())
      continue;
    for (std::size_t channel = 0; channel < tensor.inputs.size(); ++channel) {
      const auto row = parameters.begin() + tensor.first +
                       std::ptrdiff_t{tensor.outputs[channel]} * tensor.taps * tensor.input_pitch;
      std::fill_n(row, tensor.taps * tensor.input_pitch, 0.0F);
      row[tensor.taps / 2 * tensor.input_pitch + tensor.inputs[channel]] = 1;
    }
  }
}

}  // namespace brood
