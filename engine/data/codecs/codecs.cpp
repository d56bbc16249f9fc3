#include "engine/data/codecs/codecs.h"

#include <fmt/format.h>

#include <algorithm>

namespace brood {

Picture decode_picture(std::string_view bytes, int least_side) {
  if (bytes.empty()) throw Undecodable("it is empty");
  const std::optional<Codec> codec = codec_of(bytes);
  if (!codec) throw Undecodable("it is not a JPEG, PNG, WebP, GIF, TIFF, HEIC, AVIF or BMP image");
  if (codec == Codec::bmp) return decode_bmp(bytes);
  if (codec == Codec::jpeg) return decode_jpeg(bytes, least_side);
  // libvips takes several times as long to set up its pipeline as a small image takes to decode.
  std::optional<Picture> plain = codec == Codec::png ? decode_plain_png(bytes) : std::nullopt;
  return plain ? *std::move(plain) : decode_with_vips(bytes, *codec);
}

void check_claimed_size(std::int64_t width, std::int64_t height) {
  constexpr std::int64_t max_pixels = 250'000'000;
  constexpr std::int64_t max_side = 100'000;
  if (width <= 0 || height <= 0) refuse_damaged();
  if (std::max(width, height) > max_side || width * height > max_pixels) {
    throw Undecodable(
        fmt::format("its header claims {}x{} pixels, and the limit is {} million, and {} a side", width,
                    height, max_pixels / 1'000'000, max_side));
  }
}

void refuse_damaged() { throw Undecodable("it is cut short or damaged"); }

void refuse_samples() { throw Undecodable("its pixels are not 8-bit or 16-bit grey, RGB or CMYK"); }

}  // namespace brood
