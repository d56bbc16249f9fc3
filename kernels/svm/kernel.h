// The kernel of a support vector machine.
#pragma once

#include <compare>

namespace brood::svm {

inline constexpr int highest_degree = 7;

/// K(u, v) = mix · exp(−gamma ‖u − v‖²) + (1 − mix) · (scale · u·v + offset)^degree.
struct Kernel {
  double gamma = 1;
  double mix = 1;  ///< 1 is LIBSVM's radial kernel; 0 is its polynomial one, whose gamma is `scale`
  int degree = 3;  ///< from 1 to `highest_degree`
  double offset = 0;
  double scale = 1;

  auto operator<=>(const Kernel&) const = default;
};

}  // namespace brood::svm
