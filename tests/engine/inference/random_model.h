#pragma once

#include <cmath>
#include <string>

#include "engine/hash.h"
#include "engine/model_file.h"
#include "engine/program/program.h"
#include "kernels/random.h"

namespace brood {

/// No norm is near the identity, some scales are negative, and the signal neither fades nor swells.
inline Model random_model(const std::string& genome, ImageShape image, int classes) {
  using Role = ParameterTensor::Role;
  Model model{parse_architecture(genome), image, {}, {{120, 110, 100, 90}, {60, 65, 70, 75}}};
  for (int index = 0; index < classes; ++index) model.class_names.push_back("class " + std::to_string(index));
  const Program program = compile(model.architecture, {.image = image, .classes = classes, .batch = 1});
  for (const ParameterTensor& tensor : program.tensors) {
    NamedTensor& named = model.tensors.emplace_back(NamedTensor{tensor.name, tensor.shape});
    const std::uint64_t key = hash_text(tensor.name);
    const float bound = std::sqrt(6.0F * tensor.outputs.size() / tensor.size());
    for (std::int64_t index = 0; index < tensor.size(); ++index) {
      const float draw = random_below(random_bits(key, index), 2001) / 1000.0F - 1;
      float value = draw / 2;
      if (tensor.role == Role::convolution || tensor.role == Role::classifier) value = draw * bound;
      if (tensor.role == Role::gamma) value = draw < -0.8F ? -0.8F : 0.8F + draw / 4;
      if (tensor.role == Role::running_variance) value = 1 + draw / 2;
      named.values.push_back(value);
    }
  }
  return model;
}

inline std::vector<std::uint8_t> random_pixels(ImageShape image, int count) {
  std::vector<std::uint8_t> pixels(image.values() * count);
  for (std::size_t index = 0; index < pixels.size(); ++index) pixels[index] = random_bits(7, index);
  return pixels;
}

}  // namespace brood
