#include <cstdio>
// jpeglib.h needs FILE to be declared.
#include <jpeglib.h>
// And this needs jpeglib.h.
#include <fmt/format.h>
#include <jerror.h>

#include <algorithm>
#include <array>
#include <csetjmp>

#include "engine/data/codecs/codecs.h"

namespace brood {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;

/// Encoders write about 10. Each costs a pass over the whole image, for a few bytes of the file.
void check_scans(std::string_view bytes) {
  constexpr int max_scans = 100;
  constexpr int start_of_scan = 0xDA;
  const auto byte = [&](std::size_t place) { return static_cast<std::uint8_t>(bytes[place]); };
  int scans = 0;
  for (std::size_t at = 0; at < bytes.size() - 3; at = bytes.find('\xFF', at + 1)) {
    const int marker = byte(at + 1);
    if (marker == JPEG_EOI) break;
    const bool has_length = marker >= 0xC0 && marker != 0xFF && (marker < JPEG_RST0 || marker > JPEG_EOI);
    if (has_length) at += 1 + (byte(at + 2) << 8 | byte(at + 3));
    if (marker == start_of_scan && ++scans > max_scans)
      throw Undecodable(fmt::format("it has more than the limit of {} scans", max_scans));
  }
}

/// After these warnings libjpeg makes pixels up. The others are about oddities of sound files.
bool loses_pixels(int warning) {
  constexpr std::array losses{JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC};
  return std::ranges::find(losses, warning) != losses.end();
}

/// libjpeg reports trouble by longjmp, so what `read` calls holds nothing with a destructor.
class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      if (level < 0 && loses_pixels(jpeg->err->msg_code)) give_up(jpeg);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Picture read(std::string_view bytes, int least_side) {
    if (setjmp(escape_) != 0) refuse();
    read_header(bytes, least_side);
    read_rows();
    if (jpeg_.out_color_space == JCS_CMYK) {
      for (std::uint8_t& ink : picture_.pixels) ink = 255 - ink;  // as Adobe stores them, and so everyone
      picture_ = inks_to_rgb(picture_);
    }
    return upright(std::move(picture_), orientation());
  }

 private:
  static void give_up(j_common_ptr jpeg) {
    std::longjmp(static_cast<JpegReader*>(jpeg->client_data)->escape_, 1);
  }

  [[noreturn]] void refuse() const {
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (jpeg_.data_precision > 8 || errors_.msg_code == JERR_SOF_UNSUPPORTED)
      throw Undecodable("it is a 12-bit or lossless JPEG; save it as PNG");
    refuse_damaged();
  }

  void read_header(std::string_view bytes, int least_side) {
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg_, exif_marker, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    if (jpeg_has_multiple_scans(&jpeg_) != FALSE) check_scans(bytes);
    if (jpeg_.out_color_space == JCS_UNKNOWN) refuse_samples();
    const auto height = static_cast<int>(jpeg_.image_height);
    const auto width = static_cast<int>(jpeg_.image_width);
    check_claimed_size(width, height);
    int reduction = 8;
    while (reduction > 1 && std::min(width, height) / reduction < least_side) reduction /= 2;
    jpeg_.scale_num = 1;
    jpeg_.scale_denom = reduction;
    picture_.shape = {jpeg_.num_components, height / reduction, width / reduction};
  }

  /// libjpeg rounds a reduced size up. The next row overwrites the pixel that this adds to each.
  void read_rows() {
    const auto [channels, height, width] = picture_.shape;
    jpeg_start_decompress(&jpeg_);
    picture_.pixels.resize(picture_.shape.values() + channels);
    for (std::int64_t line = 0; line < height; ++line) {
      JSAMPROW row = &picture_.pixels[line * width * channels];
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
    picture_.pixels.resize(picture_.shape.values());
  }

  int orientation() const {
    constexpr std::string_view exif("Exif\0\0", 6);
    constexpr int orientation_tag = 274;
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view contents(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (contents.starts_with(exif))
        return static_cast<int>(tiff_tag(contents.substr(exif.size()), orientation_tag).value_or(1));
    }
    return 1;
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  Picture picture_;
};

}  // namespace

Picture decode_jpeg(std::string_view bytes, int least_side) { return JpegReader().read(bytes, least_side); }

}  // namespace brood
