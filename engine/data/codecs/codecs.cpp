#include "engine/data/codecs/codecs.h"

#include <fmt/format.h>

namespace brood {

Picture decode_picture(std::string_view bytes, int least_side) {
  if (bytes.empty()) throw Undecodable("it is empty");
  const std::optional<Codec> codec = codec_of(bytes);
  if (!codec) throw Undecodable("it is not a JPEG, PNG, WebP, GIF, TIFF, HEIC, AVIF or BMP image");
  if (codec == Codec::bmp) return decode_bmp(bytes);
  // libvips takes six times as long to set up its pipeline as libpng takes to decode a 32x32 image.
  if (codec == Codec::png) {
    if (std::optional<Picture> picture = decode_plain_png(bytes)) return *std::move(picture);
  }
  return decode_with_vips(bytes, *codec, least_side);
}

void check_claimed_size(std::int64_t width, std::int64_t height) {
  constexpr std::int64_t max_pixels = 250'000'000;
  if (width <= 0 || height <= 0) refuse_damaged();
  if (width > max_pixels / height) {
    throw Undecodable(fmt::format("its header claims {}x{} pixels, and the limit is {} million", width,
                                  height, max_pixels / 1'000'000));
  }
}

void refuse_damaged() { throw Undecodable("it is cut short or damaged"); }

}  // namespace brood
