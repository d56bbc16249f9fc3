#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "engine/architecture.h"

namespace brood::conformance {

struct Case {
  std::string name;
  std::string genome;
  ImageShape image;
  int batch = 0;
  int classes = 10;
  /// Whether the whole network is compared in half precision too. Rounding flips a few ReLUs, and it takes
  /// many pixels for that to average out of the gradients.
  bool many_pixels = false;
  bool muon = false;
};

std::ostream& operator<<(std::ostream& stream, const Case& test);

/// Quick enough for a CPU and for the kernel emulator.
std::vector<Case> small_cases();
/// The widths and sizes of real searches.
std::vector<Case> large_cases();

}  // namespace brood::conformance
