// libvips reads BMP only through ImageMagick, which would then choose among all its own decoders.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#include <stb/stb_image.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "engine/data/codecs/codecs.h"

namespace brood {
namespace {

/// A little-endian field of the headers.
std::int64_t field(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset + size > bytes.size()) refuse_damaged();
  std::uint32_t value = 0;
  std::memcpy(&value, &bytes[offset], size);
  return static_cast<std::int32_t>(value);
}

struct Header {
  std::int64_t width;
  std::int64_t height;
  std::int64_t bits;
  std::int64_t compression;
};

Header header_of(std::string_view bytes) {
  constexpr int old_header_bytes = 12;
  if (field(bytes, 14, 4) == old_header_bytes)
    return {field(bytes, 18, 2), field(bytes, 20, 2), field(bytes, 24, 2), 0};
  return {field(bytes, 18, 4), std::abs(field(bytes, 22, 4)), field(bytes, 28, 2), field(bytes, 30, 4)};
}

/// stb_image would fill in what a file lacks with zeros.
void check_complete(std::string_view bytes, const Header& header) {
  const auto [width, height, bits, compression] = header;
  constexpr int bit_fields = 3;
  if (compression != 0 && compression != bit_fields)
    throw Undecodable("it is a compressed BMP; save it uncompressed, or as PNG");
  check_claimed_size(width, height);
  const std::int64_t start = field(bytes, 10, 4);
  const std::int64_t row_bytes = (width * bits + 31) / 32 * 4;
  if (bits == 0 || start < 0 || start + row_bytes * height > std::ssize(bytes)) refuse_damaged();
}

}  // namespace

Picture decode_bmp(std::string_view bytes) {
  const Header header = header_of(bytes);
  check_complete(bytes, header);
  // Only bit fields can declare an alpha channel, but stb_image takes any fourth byte for one.
  const int channels = header.compression == 0 ? 3 : 4;
  ImageShape shape{channels};
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), static_cast<int>(bytes.size()),
                            &shape.width, &shape.height, nullptr, channels),
      stbi_image_free);
  if (!pixels) refuse_damaged();
  return {shape, {pixels.get(), pixels.get() + shape.values()}};
}

}  // namespace brood
