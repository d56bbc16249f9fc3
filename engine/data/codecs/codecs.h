// The bytes of an image file as an upright picture. Colour profiles and gamma are ignored.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "engine/data/picture.h"

namespace brood {

/// One file is at fault. The message gives the cause, without the file's name.
struct Undecodable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Codec : std::uint8_t { jpeg, png, webp, gif, tiff, heif, bmp };

inline constexpr std::size_t signature_bytes = 18;

/// Judges by the first `signature_bytes`. Bytes that it does not recognise reach no decoder.
std::optional<Codec> codec_of(std::string_view bytes);

/// A JPEG is decoded at the smallest of 1, 1/2, 1/4 and 1/8 of its size that keeps both sides at least
/// `least_side`. Throws Undecodable, or BadInput in a portable build.
Picture decode_picture(std::string_view bytes, int least_side);

// The parts of `decode_picture`.
Picture decode_with_vips(std::string_view bytes, Codec codec, int least_side);
/// Returns nothing for a file with EXIF data, a transparent colour, 16 bits, interlacing, or any flaw.
std::optional<Picture> decode_plain_png(std::string_view bytes);
/// Returns nothing for a file with EXIF data, in CMYK, large enough to be reduced, or with any flaw.
std::optional<Picture> decode_plain_jpeg(std::string_view bytes, int least_side);
Picture decode_bmp(std::string_view bytes);

/// 1, 2, 4 or 8.
int jpeg_reduction(int width, int height, int least_side);
/// Throws Undecodable past the limit, to be called before anything of that size is allocated.
void check_claimed_size(std::int64_t width, std::int64_t height);
[[noreturn]] void refuse_damaged();

}  // namespace brood
