#include <cstdio>
// jpeglib.h needs FILE to be declared.
#include <jpeglib.h>
#include <zlib.h>

#include <optional>

#include "engine/data/codecs/codecs.h"
#include "kernels/errors.h"
#include "tests/fuzz/target.h"
#include "tests/support/image_folders.h"

namespace brood::fuzz {
namespace {

using namespace std::literals;

template <class Decode>
std::optional<Picture> decoded(Decode decode) try {
  std::optional<Picture> picture = decode();
  if (picture) demand(std::ssize(picture->pixels) == picture->shape.values(), "the pixels fill the shape");
  return picture;
} catch (const Undecodable&) {
  return std::nullopt;
}

void read_picture(std::string_view bytes) {
  if (!decoded([&] { return decode_picture(bytes, 8); })) throw BadInput("undecodable");
}

std::string png_chunk(const std::string& type, std::string_view contents) {
  const std::string checked = type + std::string(contents);
  return big_endian(contents.size()) + checked +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size()));
}

std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
           bytes.size());
  return packed.substr(0, size);
}

constexpr std::size_t png_header_bytes = 13;
constexpr std::size_t png_palette_bytes = 12;

/// The bytes are a header, a palette and filtered rows. Checksums and compression would stop every mutation.
std::string png_of(std::string_view bytes) {
  if (bytes.size() < png_header_bytes + png_palette_bytes) throw BadInput("too short");
  const bool indexed = bytes[9] == 3;
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", bytes.substr(0, png_header_bytes)) +
         (indexed ? png_chunk("PLTE", bytes.substr(png_header_bytes, png_palette_bytes)) : "") +
         png_chunk("IDAT", deflated(bytes.substr(png_header_bytes + png_palette_bytes))) +
         png_chunk("IEND", "");
}

void read_png(std::string_view bytes) {
  const std::string file = png_of(bytes);
  const std::optional<Picture> ours = decoded([&] { return decode_plain_png(file); });
  if (!ours) throw BadInput("not a plain PNG");
  const std::optional<Picture> theirs = decoded([&] { return decode_with_vips(file, Codec::png); });
  const ImageShape shape{4, ours->shape.height, ours->shape.width};
  demand(theirs && fitted(*theirs, shape).pixels == fitted(*ours, shape).pixels, "libvips agrees");
}

/// Four pixels wide, with a row for each filter.
std::string png_sample(char bits, char type, int row_bytes) {
  std::string sample = big_endian(4) + big_endian(5) + bits + type + "\0\0\0"s + noise(png_palette_bytes);
  for (char filter = 0; filter < 5; ++filter) sample += filter + noise(row_bytes, filter);
  return sample;
}

/// One tag, the orientation.
constexpr auto tiff_sample = "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0"sv;
constexpr auto big_tiff_sample =
    "MM\0+\0\x08\0\0\0\0\0\0\0\0\0\x10\0\0\0\0\0\0\0\1\x01\x12\0\3\0\0\0\0\0\0\0\1\0\6\0\0\0\0\0\0"sv;

void read_tag(std::string_view bytes) {
  if (tiff_tag(bytes, 0x112) != 6) throw BadInput("another orientation");
}

std::string jpeg_sample(J_COLOR_SPACE colours, int channels, bool progressive) {
  constexpr int side = 19;
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  std::string file(10'000, '\0');
  auto* start = reinterpret_cast<unsigned char*>(file.data());
  unsigned long size = file.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_width = jpeg.image_height = side;
  jpeg.input_components = channels;
  jpeg.in_color_space = colours;
  jpeg_set_defaults(&jpeg);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  const std::string exif = "Exif\0\0"s + std::string(tiff_sample);
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()), exif.size());
  std::string pixels = noise(side * channels);
  auto* row = reinterpret_cast<JSAMPROW>(pixels.data());
  for (int line = 0; line < side; ++line) jpeg_write_scanlines(&jpeg, &row, 1);
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return file.substr(0, size);
}

}  // namespace

std::vector<Target> picture_targets() {
  return {{"png",
           read_png,
           {png_sample(8, 2, 12), png_sample(2, 3, 1), png_sample(4, 0, 2), png_sample(8, 4, 8)}},
          {"tiff_tag", read_tag, {std::string(tiff_sample), std::string(big_tiff_sample)}},
          {"picture",
           read_picture,
           {bmp_image(0, 3, 3), png_of(png_sample(8, 2, 12)), jpeg_sample(JCS_RGB, 3, true),
            jpeg_sample(JCS_CMYK, 4, false)}}};
}

}  // namespace brood::fuzz
