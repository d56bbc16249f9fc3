#include "engine/data/codecs/codecs.h"

#include <fmt/format.h>

#include <algorithm>

namespace brood {

Picture decode_picture(std::string_view bytes, int least_side) {
  if (bytes.empty()) throw Undecodable("it is empty");
  const std::optional<Codec> codec = codec_of(bytes);
  if (!codec) throw Undecodable("it is not a JPEG, PNG, WebP, GIF, TIFF, HEIC, AVIF or BMP image");
  if (codec == Codec::bmp) return decode_bmp(bytes);
  // libvips takes several times as long to set up its pipeline as a small image takes to decode.
  std::optional<Picture> plain;
  if (codec == Codec::png) plain = decode_plain_png(bytes);
  if (codec == Codec::jpeg) plain = decode_plain_jpeg(bytes, least_side);
  return plain ? *std::move(plain) : decode_with_vips(bytes, *codec, least_side);
}

int jpeg_reduction(int width, int height, int least_side) {
  int reduction = 8;
  while (reduction > 1 && std::min(width, height) / reduction < least_side) reduction /= 2;
  return reduction;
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
