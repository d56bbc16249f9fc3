#include "apps/report/parts/scale.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

constexpr int most_ticks = 7;

/// The least of 1, 2 and 5 times a power of ten that is not below `least`.
double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least) return factor * decade;
  }
  return 10 * decade;
}

int decimals_of(double step) { return std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9))); }

std::string label_of(double value, double step, Measure measure) {
  if (measure == Measure::share) return percent(value, decimals_of(100 * step));
  if (step >= 1000 && value < 100 * step) return compact(value);
  return step >= 1 && value >= 0 ? grouped(std::llround(value))
                                 : fmt::format("{:.{}f}", value, decimals_of(step));
}

}  // namespace

bool can_show(const Axis& axis, double value) {
  return std::isfinite(value) && (axis.measure != Measure::logarithmic || value > 0);
}

Scale::Scale(const Axis& axis, const std::vector<double>& values, double from, double to)
    : measure_(axis.measure), from_(from), to_(to) {
  const auto [least, most] = std::ranges::minmax(values);
  least_ = position(axis.from_zero ? 0 : std::clamp(axis.floor.value_or(least), least, most));
  most_ = position(most);
  double margin = 0.05 * (most_ - least_);
  if (margin <= 1e-9 * std::abs(most_)) {
    margin = measure_ == Measure::share ? 0.01 : std::max(0.5, 0.1 * std::abs(most_));
  }
  if (!axis.from_zero) least_ -= margin;
  most_ += margin;
}

double Scale::position(double value) const {
  return measure_ == Measure::logarithmic ? std::log10(value) : value;
}

double Scale::pixel(double value) const {
  return std::lerp(from_, to_, std::max(0.0, (position(value) - least_) / (most_ - least_)));
}

std::vector<Scale::Tick> Scale::ticks() const {
  if (measure_ == Measure::logarithmic) return logarithmic_ticks();
  if (measure_ == Measure::share) return even_ticks(std::max(least_, 0.0), std::min(most_, 1.0));
  return even_ticks(least_, most_);
}

std::vector<Scale::Tick> Scale::even_ticks(double least, double most) const {
  const double step =
      std::max(round_step((most - least) / most_ticks), measure_ == Measure::whole ? 1.0 : 0.0);
  std::vector<Tick> ticks;
  for (auto index = std::llround(std::ceil(least / step)); index * step <= most + 1e-9 * step; ++index) {
    ticks.push_back({index * step, label_of(index * step, step, measure_)});
  }
  return ticks;
}

std::vector<Scale::Tick> Scale::logarithmic_ticks() const {
  const double decades = most_ - least_;
  if (decades < 0.5) return even_ticks(std::pow(10, least_), std::pow(10, most_));
  const int stride = static_cast<int>(std::ceil(decades / most_ticks));
  std::vector<double> factors{1};
  if (decades < 2.5) factors = {1, 2, 5};
  if (decades < 1.2) factors = {1, 1.5, 2, 3, 5, 7};
  std::vector<Tick> ticks;
  for (int power = static_cast<int>(std::floor(least_)); power <= most_; ++power) {
    if (power % stride != 0) continue;
    for (const double factor : factors) {
      const double value = factor * std::pow(10, power);
      if (!is_below(value) && position(value) <= most_) ticks.push_back({value, compact(value)});
    }
  }
  return ticks;
}

}  // namespace brood::report
