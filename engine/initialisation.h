#pragma once

#include <cstdint>
#include <vector>

#include "engine/program/program.h"

namespace brood {

/// The parameter array under PyTorch's default initialisers, with zeros in the padding. A value depends only
/// on the seed, its tensor's name and shape, and its place in PyTorch's layout.
std::vector<float> initial_parameters(const Program& program, std::uint64_t seed);

}  // namespace brood
