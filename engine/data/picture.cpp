#include "engine/data/picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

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

/// For each output, the run of inputs that makes it, and their weights in fixed point. They form a triangle,
/// which widens by the factor of a reduction so that every input counts.
class Filter {
 public:
  struct Taps {
    std::int64_t first;
    std::span<const int> weights;
  };

  Filter(int inputs, int outputs) : taps_(outputs) {
    const double scale = static_cast<double>(inputs) / outputs;
    const double reach = std::max(scale, 1.0);
    const auto nearest = [](double positive) { return static_cast<int>(std::floor(positive + 0.5)); };
    const auto pitch = static_cast<std::size_t>(2 * reach + 2);
    weights_.resize(pitch * outputs);
    for (int output = 0; output < outputs; ++output) {
      const double centre = (output + 0.5) * scale;
      const int first = nearest(std::max(centre - reach, 0.0));
      const int count = std::min(nearest(centre + reach), inputs) - first;
      const auto height = [&](int tap) {
        return std::max(1 - std::abs((first + tap - centre + 0.5) * (1 / reach)), 0.0);
      };
      double total = 0;
      for (int tap = 0; tap < count; ++tap) total += height(tap);
      const std::span<int> weights = std::span(weights_).subspan(output * pitch, count);
      for (int tap = 0; tap < count; ++tap) weights[tap] = nearest(height(tap) / total * (1 << weight_bits));
      taps_[output] = {first, weights};
    }
  }
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;

  const std::vector<Taps>& taps() const { return taps_; }

 private:
  std::vector<int> weights_;
  std::vector<Taps> taps_;
};

std::uint8_t rounded(int sum) { return std::min((sum + (1 << (weight_bits - 1))) >> weight_bits, full); }

template <int Channels>
Picture with_width(const Picture& picture, int width) {
  Picture result = blank({Channels, picture.shape.height, width});
  const Filter filter(picture.shape.width, width);
  std::uint8_t* to = result.pixels.data();
  for (std::int64_t row = 0; row < picture.shape.height; ++row) {
    for (const auto& [first, weights] : filter.taps()) {
      const std::uint8_t* from = &picture.pixels[(row * picture.shape.width + first) * Channels];
      std::array<int, Channels> sums{};
      for (const int weight : weights) {
#pragma GCC unroll 4
        for (int& sum : sums) sum += weight * *from++;
      }
      for (const int sum : sums) *to++ = rounded(sum);
    }
  }
  return result;
}

Picture with_height(const Picture& picture, int height) {
  Picture result = blank({picture.shape.channels, height, picture.shape.width});
  const Filter filter(picture.shape.height, height);
  std::vector<int> sums(result.pixels.size() / height);
  std::uint8_t* to = result.pixels.data();
  for (const auto& [first, weights] : filter.taps()) {
    const std::uint8_t* from = &picture.pixels[first * sums.size()];
    std::ranges::fill(sums, 0);
    for (const int weight : weights) {
      for (int& sum : sums) sum += weight * *from++;
    }
    to = std::ranges::transform(sums, to, rounded).out;
  }
  return result;
}

Picture stretched(Picture picture, int height, int width) {
  constexpr std::array by_channels{with_width<1>, with_width<2>, with_width<3>, with_width<4>};
  if (picture.shape.width != width) picture = by_channels.at(picture.shape.channels - 1)(picture, width);
  if (picture.shape.height != height) picture = with_height(picture, height);
  return picture;
}

}  // namespace

bool is_grey(const Picture& picture) {
  if (!has_colour(picture.shape.channels)) return true;
  const std::vector<std::uint8_t>& pixels = picture.pixels;
  for (std::size_t red = 0; red < pixels.size(); red += picture.shape.channels) {
    if (pixels[red] != pixels[red + 1] || pixels[red] != pixels[red + 2]) return false;
  }
  return true;
}

Picture inks_to_rgb(const Picture& inks) {
  Picture picture{{3, inks.shape.height, inks.shape.width}};
  picture.pixels.reserve(picture.shape.values());
  for (std::size_t pixel = 0; pixel < inks.pixels.size(); pixel += 4) {
    const int light = full - inks.pixels[pixel + 3];
    for (int ink = 0; ink < 3; ++ink)
      picture.pixels.push_back(((full - inks.pixels[pixel + ink]) * light + full / 2) / full);
  }
  return picture;
}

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
