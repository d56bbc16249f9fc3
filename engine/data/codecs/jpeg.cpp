#include <cstdio>
// jpeglib.h needs FILE to be declared.
#include <jpeglib.h>

#include <csetjmp>

#include "engine/data/codecs/codecs.h"

namespace brood {
namespace {

/// libjpeg reports trouble by longjmp, so `read` holds nothing with a destructor.
class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      if (level < 0) give_up(jpeg);  // a warning
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  bool read(std::string_view bytes, int least_side, Picture& picture) {
    constexpr int exif_marker = JPEG_APP0 + 1;
    if (setjmp(escape_) != 0) return false;
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg_, exif_marker, 1);
    jpeg_read_header(&jpeg_, TRUE);
    picture.shape = {jpeg_.num_components, static_cast<int>(jpeg_.image_height),
                     static_cast<int>(jpeg_.image_width)};
    const bool grey_or_rgb = jpeg_.out_color_space == JCS_GRAYSCALE || jpeg_.out_color_space == JCS_RGB;
    const bool reduced = jpeg_reduction(picture.shape.width, picture.shape.height, least_side) > 1;
    if (jpeg_.marker_list != nullptr || !grey_or_rgb || reduced) return false;

    check_claimed_size(picture.shape.width, picture.shape.height);
    picture.pixels.resize(picture.shape.values());
    const std::size_t row_bytes = picture.pixels.size() / picture.shape.height;
    jpeg_start_decompress(&jpeg_);
    while (jpeg_.output_scanline < jpeg_.output_height) {
      JSAMPROW row = &picture.pixels[jpeg_.output_scanline * row_bytes];
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
    return true;
  }

 private:
  static void give_up(j_common_ptr jpeg) {
    std::longjmp(static_cast<JpegReader*>(jpeg->client_data)->escape_, 1);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

}  // namespace

std::optional<Picture> decode_plain_jpeg(std::string_view bytes, int least_side) {
  Picture picture;
  if (!JpegReader().read(bytes, least_side, picture)) return std::nullopt;
  return picture;
}

}  // namespace brood
