// Writes its own PNG, because a portable build has no libvips.
#include "apps/report/parts/thumbnail.h"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "engine/data/picture.h"

namespace brood::report {
namespace {

constexpr int longest_side = 96;
constexpr int longest_tiny_side = 48;

const Bytef* bytes_of(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

std::string big_endian(std::uint32_t word) {
  return {static_cast<char>(word >> 24), static_cast<char>(word >> 16), static_cast<char>(word >> 8),
          static_cast<char>(word)};
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body + big_endian(crc32(0, bytes_of(body), body.size()));
}

std::string deflated(const std::string& data) {
  uLongf size = compressBound(data.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(data), data.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  return packed.substr(0, size);
}

/// PNG's unfiltered rows, of the picture's first `channels`.
std::string scanlines(const Picture& picture, int channels) {
  std::string lines;
  auto pixel = picture.pixels.begin();
  for (int row = 0; row < picture.shape.height; ++row) {
    lines += '\0';
    for (int column = 0; column < picture.shape.width; ++column, pixel += picture.shape.channels)
      lines.append(pixel, pixel + channels);
  }
  return lines;
}

std::string png(std::span<const std::uint8_t> pixels, ImageShape shape) {
  const int side = std::max({shape.height, shape.width, longest_side});
  const ImageShape small{shape.channels, std::max(1, shape.height * longest_side / side),
                         std::max(1, shape.width * longest_side / side)};
  const int shown = shape.channels >= 3 ? 3 : 1;
  const std::string lines = scanlines(fitted({shape, {pixels.begin(), pixels.end()}}, small), shown);
  constexpr char bit_depth = 8;
  const char colour_type = shown == 3 ? 2 : 0;
  const std::string header =
      big_endian(small.width) + big_endian(small.height) + std::string{bit_depth, colour_type, 0, 0, 0};
  return "\x89PNG\r\n\x1A\n" + chunk("IHDR", header) + chunk("IDAT", deflated(lines)) + chunk("IEND", "");
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    std::uint32_t bits = 0;
    for (std::size_t index = 0; index < group.size(); ++index)
      bits |= bytes_of(group)[index] << (16 - 8 * index);
    for (std::size_t index = 0; index < 4; ++index) {
      text += index <= group.size() ? digits[bits >> (18 - 6 * index) & 63] : '=';
    }
  }
  return text;
}

}  // namespace

Markup thumbnail(std::span<const std::uint8_t> pixels, ImageShape shape, std::string_view description) {
  return html("<img class='{}' alt='{}' src='data:image/png;base64,{}'>",
              std::max(shape.height, shape.width) <= longest_tiny_side ? "tiny" : "", description,
              base64(png(pixels, shape)));
}

}  // namespace brood::report
