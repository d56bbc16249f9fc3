#include "engine/data/picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace brood {
namespace {

constexpr int full = 255;
constexpr int weight_bits = 22;

bool has_alpha(int channels) { return channels % 2 == 0; }
bool has_colour(int channels) { return channels >= 3; }

Picture blank(ImageShape shape) { return {shape, std::vector<std::uint8_t>(shape.values())}; }

/// ITU-R BT.601, in 16-bit fixed point. The weights add up to 1, so a grey pixel keeps its value.
int luma(const std::array<int, 3>& rgb) {
  return (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + (1 << 15)) >> 16;
}

Picture with_channels(Picture picture, int channels) {
  const int given = picture.shape.channels;
  if (given == channels) return picture;
  Picture result = blank({channels, picture.shape.height, picture.shape.width});
  const int step = has_colour(given) ? 1 : 0;
  std::uint8_t* to = result.pixels.data();
  const std::uint8_t* const end = picture.pixels.data() + picture.pixels.size();
  for (const std::uint8_t* from = picture.pixels.data(); from != end; from += given, to += channels) {
    std::array<int, 3> rgb{from[0], from[step], from[2 * step]};
    const int alpha = has_alpha(given) ? from[given - 1] : full;
    if (has_alpha(channels)) {
      to[channels - 1] = alpha;
    } else if (alpha != full) {
      for (int& value : rgb) value = (value * alpha + full * (full - alpha) + full / 2) / full;
    }
    if (has_colour(channels)) {
      std::ranges::copy(rgb, to);
    } else {
      *to = luma(rgb);
    }
  }
  return result;
}

/// The inputs that make one output, and their weights in fixed point.
struct Taps {
  int first = 0;
  std::vector<int> weights;
};

/// A triangle, which widens by the factor of a reduction so that every input counts.
Taps taps_of(int output, int inputs, int outputs) {
  const double scale = static_cast<double>(inputs) / outputs;
  const double reach = std::max(scale, 1.0);
  const double centre = (output + 0.5) * scale;
  const auto nearest = [](double positive) { return static_cast<int>(std::floor(positive + 0.5)); };
  Taps taps{std::max(nearest(centre - reach), 0)};
  std::vector<double> heights(std::min(nearest(centre + reach), inputs) - taps.first);
  for (int tap = 0; tap < std::ssize(heights); ++tap)
    heights[tap] = std::max(1 - std::abs((taps.first + tap - centre + 0.5) * (1 / reach)), 0.0);
  const double total = std::accumulate(heights.begin(), heights.end(), 0.0);
  taps.weights.reserve(heights.size());
  for (const double height : heights) taps.weights.push_back(nearest(height / total * (1 << weight_bits)));
  return taps;
}

/// Resamples the middle axis of an array whose innermost axis has `inner` values.
std::vector<std::uint8_t> resampled(std::vector<std::uint8_t> values, int inputs, int outputs, int inner) {
  if (inputs == outputs) return values;
  std::vector<Taps> all_taps(outputs);
  for (int output = 0; output < outputs; ++output) all_taps[output] = taps_of(output, inputs, outputs);
  std::vector<std::uint8_t> result(values.size() / inputs * outputs);
  std::uint8_t* to = result.data();
  for (std::size_t line = 0; line < values.size(); line += static_cast<std::size_t>(inputs) * inner) {
    for (const Taps& taps : all_taps) {
      const std::uint8_t* window = &values[line + static_cast<std::size_t>(taps.first) * inner];
      for (int place = 0; place < inner; ++place) {
        int sum = 1 << (weight_bits - 1);
        for (std::size_t tap = 0; tap < taps.weights.size(); ++tap)
          sum += taps.weights[tap] * window[tap * inner + place];
        *to++ = std::min(sum >> weight_bits, full);
      }
    }
  }
  return result;
}

Picture stretched(Picture picture, int height, int width) {
  const ImageShape from = picture.shape;
  auto rows = resampled(std::move(picture.pixels), from.width, width, from.channels);
  return {{from.channels, height, width},
          resampled(std::move(rows), from.height, height, width * from.channels)};
}

}  // namespace

Picture upright(Picture picture, int orientation) {
  if (orientation < 2 || orientation > 8) return picture;
  const auto [channels, height, width] = picture.shape;
  const bool transposed = orientation >= 5;
  const bool last_column_first = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool last_row_first = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture result = blank(transposed ? ImageShape{channels, width, height} : picture.shape);
  const std::uint8_t* from = picture.pixels.data();
  for (int row = 0; row < height; ++row) {
    const std::int64_t y = last_row_first ? height - 1 - row : row;
    for (int column = 0; column < width; ++column, from += channels) {
      const std::int64_t x = last_column_first ? width - 1 - column : column;
      std::copy_n(from, channels, &result.pixels[(transposed ? x * height + y : y * width + x) * channels]);
    }
  }
  return result;
}

Picture fitted(Picture picture, ImageShape shape) {
  // Grey gives the same whether it becomes RGB before or after stretching, and after is less work.
  const bool stays_grey = shape.channels == 3 && !has_colour(picture.shape.channels);
  picture = with_channels(std::move(picture), stays_grey ? 1 : shape.channels);
  return with_channels(stretched(std::move(picture), shape.height, shape.width), shape.channels);
}

}  // namespace brood
