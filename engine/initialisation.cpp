#include "engine/initialisation.h"

#include <algorithm>
#include <cmath>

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

}  // namespace brood
