#pragma once

#include <span>

namespace brood {

struct Summary {
  double mean = 0;
  double deviation = 0;  ///< with n − 1; exactly 0 if all values are equal
  double low = 0;        ///< of the mean's 95% interval, by Student's t
  double high = 0;
};

/// Throws std::invalid_argument unless there are two values or more, all finite.
Summary summary_of(std::span<const double> values);

}  // namespace brood
