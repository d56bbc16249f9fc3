#include "apps/report/parts/chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace brood::report {
namespace {

constexpr double width = 520;
constexpr double height = 290;
constexpr double left = 66;
constexpr double right = width - 14;
constexpr double top = 10;
constexpr double bottom = height - 44;

struct Pen {
  const char* classes;
  double radius = 0;  ///< of a dot
};

Pen pen_of(Mark mark) {
  constexpr std::array pens{Pen{"line"},    Pen{"line dashes"},   Pen{"line dotted"},
                            Pen{"line"},    Pen{"band"},          Pen{"links"},
                            Pen{"dots", 3}, Pen{"dots large", 4}, Pen{"dots large discs", 7},
                            Pen{"ring", 9}};
  return pens.at(static_cast<std::size_t>(mark));
}

struct Pixel {
  double x = 0;
  double y = 0;
};

struct Frame {
  Scale x;
  Scale y;

  Pixel at(const Point& point) const { return {x.pixel(point.x), y.pixel(point.y)}; }
  std::vector<Pixel> at(const std::vector<Point>& points, double Point::*value = &Point::y) const {
    std::vector<Pixel> pixels;
    pixels.reserve(points.size());
    for (const Point& point : points) pixels.push_back(at({point.x, point.*value}));
    return pixels;
  }
};

Frame frame_of(const Chart& chart) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
      if (series.mark == Mark::band) ys.push_back(point.low);
    }
  }
  return {{chart.x, xs, left, right}, {chart.y, ys, bottom, top}};
}

Markup axes(const Chart& chart, const Frame& frame) {
  Markup code;
  for (const Scale::Tick& tick : frame.y.ticks()) {
    code += html("<path class='grid' d='M{0} {1:.1f}H{2}'/><text x='{3}' y='{1:.1f}' class='end'>{4}</text>",
                 left, frame.y.pixel(tick.value), right, left - 7, tick.label);
  }
  for (const Scale::Tick& tick : frame.x.ticks()) {
    code += html("<path class='axis' d='M{0:.1f} {1}v4'/><text x='{0:.1f}' y='{2}'>{3}</text>",
                 frame.x.pixel(tick.value), bottom, bottom + 15, tick.label);
  }
  code += html("<path class='axis' d='M{} {}H{}'/>", left, bottom, right);
  code += html("<text x='{}' y='{}'>{}</text>", (left + right) / 2, height - 8, chart.x.title);
  code += html("<text transform='translate(8 {})rotate(-90)'>{}</text>", (top + bottom) / 2, chart.y.title);
  return code;
}

/// Keeps the highest and the lowest of each column of pixels, in their order.
std::vector<Pixel> thinned(const std::vector<Pixel>& pixels) {
  std::vector<Pixel> kept;
  for (auto first = pixels.begin(); first != pixels.end();) {
    const auto last = std::find_if(first, pixels.end(), [&](Pixel pixel) { return pixel.x >= first->x + 1; });
    const auto extremes =
        std::minmax_element(first, last, [](Pixel one, Pixel other) { return one.y < other.y; });
    kept.push_back(*std::min(extremes.first, extremes.second));
    if (extremes.first != extremes.second) kept.push_back(*std::max(extremes.first, extremes.second));
    first = last;
  }
  return kept;
}

std::string path_through(const std::vector<Pixel>& pixels, bool steps = false) {
  std::string path;
  for (const Pixel pixel : pixels) {
    if (steps && !path.empty()) {
      path += fmt::format("H{:.1f}V{:.1f}", pixel.x, pixel.y);
    } else {
      path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', pixel.x, pixel.y);
    }
  }
  // A lone point gets the line's round cap.
  return pixels.size() == 1 ? path + "h0" : path;
}

std::string band_path(const Series& series, const Frame& frame) {
  std::vector<Pixel> outline = thinned(frame.at(series.points));
  const std::vector<Pixel> lower = thinned(frame.at(series.points, &Point::low));
  outline.insert(outline.end(), lower.rbegin(), lower.rend());
  return path_through(outline) + "z";
}

std::string links_path(const Series& series, const Frame& frame) {
  const std::vector<Pixel> ends = frame.at(series.points);
  std::string path;
  for (std::size_t index = 0; index + 1 < ends.size(); index += 2) {
    path += fmt::format("M{0:.0f} {1:.0f}C{4:.0f} {1:.0f} {4:.0f} {3:.0f} {2:.0f} {3:.0f}", ends[index].x,
                        ends[index].y, ends[index + 1].x, ends[index + 1].y,
                        (ends[index].x + ends[index + 1].x) / 2);
  }
  return path;
}

/// Dots have tips while they are few. A crowd is one path, without those that others would hide.
Markup dots(const Series& series, const Frame& frame) {
  constexpr std::size_t most_tips = 250;
  constexpr double hiding_distance = 3;
  const double radius = pen_of(series.mark).radius;
  Markup code;
  std::string crowd;
  std::set<std::pair<long, long>> taken;
  for (const Point& point : series.points) {
    const Pixel at = frame.at(point);
    const bool crowded = series.points.size() > most_tips;
    if (crowded &&
        !taken.emplace(std::lround(at.x / hiding_distance), std::lround(at.y / hiding_distance)).second) {
      continue;
    }
    const Markup tip = crowded ? Markup{} : html("<title>{}</title>", point.tip);
    if (frame.y.is_below(point.y)) {
      code += html("<path class='below' d='M{:.0f} {}l4 -7h-8z'>{}</path>", at.x, bottom, tip);
    } else if (crowded) {
      crowd += fmt::format("M{:.0f} {:.0f}h0", at.x, at.y);
    } else {
      code += html("<circle cx='{:.1f}' cy='{:.1f}' r='{}'>{}</circle>", at.x, at.y, radius, tip);
    }
  }
  if (!crowd.empty()) code += html("<path class='crowd' d='{}'/>", crowd);
  return code;
}

Markup shapes(const Series& series, const Frame& frame) {
  const auto path = [](const std::string& data) { return html("<path d='{}'/>", data); };
  switch (series.mark) {
    case Mark::line:
    case Mark::dashes:
    case Mark::dotted:
    case Mark::steps:
      return path(path_through(thinned(frame.at(series.points)), series.mark == Mark::steps));
    case Mark::band:
      return path(band_path(series, frame));
    case Mark::links:
      return path(links_path(series, frame));
    default:
      return dots(series, frame);
  }
}

void drop_what_cannot_be_shown(Chart& chart) {
  for (Series& series : chart.series) {
    std::erase_if(series.points, [&](const Point& point) {
      return !can_show(chart.x, point.x) || !can_show(chart.y, point.y) ||
             (series.mark == Mark::band && !can_show(chart.y, point.low));
    });
  }
  std::erase_if(chart.series, [](const Series& series) { return series.points.empty(); });
}

}  // namespace

Colour series_colour(int index) { return fmt::format("series{}", index % 6); }

Colour heat_colour(int level) { return fmt::format("heat{}", level); }

Markup draw(Chart chart) {
  drop_what_cannot_be_shown(chart);
  if (chart.series.empty()) return {};
  const Frame frame = frame_of(chart);
  Markup drawing = axes(chart, frame);
  Markup legend;
  for (const Series& series : chart.series) {
    const std::string classes = fmt::format("{} {}", pen_of(series.mark).classes, series.colour);
    drawing += html("<g class='{}' aria-label='{}'>{}</g>\n", classes, series.name, shapes(series, frame));
    if (!series.name.empty()) legend += html("<li><i class='{}'></i>{}</li>", classes, series.name);
  }
  if (drawing.code.find("class='below'") != std::string::npos) legend += html("<li>▾ below the axis</li>");
  return html(
      "<svg class='chart' viewBox='0 0 {} {}' role='img' aria-label='{}'>{}</svg><ul class='legend'>{}</ul>",
      width, height, chart.description, drawing, legend);
}

}  // namespace brood::report
