#include "ga/statistics/summary.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "ga/statistics/distributions.h"

namespace brood {

Summary summary_of(std::span<const double> values) {
  if (values.size() < 2 || !std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw std::invalid_argument("a sample needs two values or more, all finite");
  const auto count = static_cast<double>(values.size());
  // Summed from the first value, so that rounding gives equal values no spread.
  double shift = 0;
  for (const double value : values) shift += value - values.front();
  const double mean = values.front() + shift / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double deviation = std::sqrt(squares / (count - 1));
  const double margin = student_quantile(0.975, count - 1) * deviation / std::sqrt(count);
  return {mean, deviation, mean - margin, mean + margin};
}

}  // namespace brood
