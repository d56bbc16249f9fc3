// Lines, bands and dots over two axes, as SVG. Its size is bounded by its pixels, not by its points.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/report/parts/markup.h"
#include "apps/report/parts/scale.h"

namespace brood::report {

/// The style sheet gives each a value in both themes.
using Colour = std::string;

inline constexpr const char* muted_colour = "muted";
inline constexpr const char* winner_colour = "winner";
inline constexpr int heat_levels = 5;

/// Tells series apart. The colours come round again after six.
Colour series_colour(int index);
/// From 0, the faintest, up to `heat_levels` - 1.
Colour heat_colour(int level);

struct Point {
  double x = 0;
  double y = 0;
  std::string tip;  ///< shown over a dot
  double low = 0;   ///< of a band, which reaches up to `y`
};

enum class Mark : std::uint8_t {
  line,
  dashes,
  dotted,
  steps,  ///< each y holds until the next x
  band,
  links,  ///< a line from each even point to the one after it
  dots,
  large_dots,
  discs,
  ring
};

struct Series {
  std::string name;  ///< in the legend, unless empty
  Mark mark = Mark::line;
  Colour colour;
  std::vector<Point> points;  ///< by rising x for lines of any kind, and bands
};

struct Chart {
  std::string description;  ///< for screen readers
  Axis x;
  Axis y;
  std::vector<Series> series;  ///< later ones are drawn on top
};

/// The chart and its legend. Points that the axes cannot show are left out; with no others it is empty.
Markup draw(Chart chart);

}  // namespace brood::report
