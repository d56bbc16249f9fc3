// The bytes of an image file as an upright picture. Colour profiles and gamma are ignored.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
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
Picture decode_jpeg(std::string_view bytes, int least_side);
Picture decode_bmp(std::string_view bytes);
/// Returns nothing for a file with EXIF data, a transparent colour, 16 bits, interlacing, or an oddity.
std::optional<Picture> decode_plain_png(std::string_view bytes);
Picture decode_with_vips(std::string_view bytes, Codec codec);

/// The first value of a tag in the first directory of a TIFF file, or of EXIF data, which has the same form.
std::optional<std::uint64_t> tiff_tag(std::string_view bytes, std::uint64_t tag);

/// Throws Undecodable past the limit, to be called before anything of that size is allocated.
void check_claimed_size(std::int64_t width, std::int64_t height);
[[noreturn]] void refuse_damaged();
[[noreturn]] void refuse_samples();

}  // namespace brood
