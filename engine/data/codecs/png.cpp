#include <png.h>

#include <csetjmp>
#include <cstring>

#include "engine/data/codecs/codecs.h"

namespace brood {
namespace {

/// libpng reports an error by longjmp, so the steps that can fail hold nothing with a destructor.
class PngReader {
 public:
  explicit PngReader(std::string_view bytes) : unread_(bytes) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, &unread_, supply);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // `check_claimed_size` says more
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  std::optional<Picture> read() {
    attempt([&] { png_read_info(png_, info_); });
    if (png_get_valid(png_, info_, PNG_INFO_eXIf) != 0) return std::nullopt;
    const auto width = static_cast<int>(png_get_image_width(png_, info_));
    const auto height = static_cast<int>(png_get_image_height(png_, info_));
    check_claimed_size(width, height);
    constexpr std::size_t best_deflate_ratio = 1032;
    if (png_get_rowbytes(png_, info_) * height / best_deflate_ratio > unread_.size()) refuse_damaged();

    int passes = 0;
    attempt([&] {
      png_set_expand(png_);
      png_set_strip_16(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    Picture picture{{png_get_channels(png_, info_), height, width}};
    picture.pixels.resize(picture.shape.values());
    const std::size_t row_bytes = picture.pixels.size() / height;
    attempt([&] {
      for (int row = 0; row < passes * height; ++row)
        png_read_row(png_, &picture.pixels[row % height * row_bytes], nullptr);
    });
    return picture;
  }

 private:
  template <class Step>
  void attempt(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) refuse_damaged();
    step();
  }

  static void supply(png_structp png, png_bytep to, std::size_t count) {
    std::string_view& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > unread.size()) png_longjmp(png, 1);
    std::memcpy(to, unread.data(), count);
    unread.remove_prefix(count);
  }
  static void fail(png_structp png, png_const_charp /*message*/) { png_longjmp(png, 1); }
  static void stay_quiet(png_structp /*png*/, png_const_charp /*message*/) {}

  std::string_view unread_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, stay_quiet);
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

std::optional<Picture> decode_plain_png(std::string_view bytes) { return PngReader(bytes).read(); }

}  // namespace brood
