#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace brood::report {

enum class Measure : std::uint8_t { number, whole, share, logarithmic };

struct Axis {
  std::string title;
  Measure measure = Measure::number;
  bool from_zero = false;
  std::optional<double> floor;  ///< lesser values do not stretch the axis, and are drawn at its end
};

/// Whether the value has a place on such an axis.
bool can_show(const Axis& axis, double value);

/// An axis fitted to its values.
class Scale {
 public:
  struct Tick {
    double value = 0;
    std::string label;
  };

  /// There must be a value, and the axis must be able to show each. The least lies towards pixel `from`.
  Scale(const Axis& axis, const std::vector<double>& values, double from, double to);

  double pixel(double value) const;
  bool is_below(double value) const { return position(value) < least_; }
  /// At least one, at round values.
  std::vector<Tick> ticks() const;

 private:
  double position(double value) const;
  std::vector<Tick> even_ticks(double least, double most) const;
  std::vector<Tick> logarithmic_ticks() const;

  Measure measure_;
  double from_;
  double to_;
  double least_ = 0;  ///< as positions
  double most_ = 0;
};

}  // namespace brood::report
