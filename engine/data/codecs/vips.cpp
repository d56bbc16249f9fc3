// Each loader is called by name. Left to choose, libvips would also try those for SVG, PDF and ImageMagick.
#include <vips/vips.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "engine/data/codecs/codecs.h"

namespace brood {
namespace {

struct Unref {
  void operator()(void* object) const { g_object_unref(object); }
};
using Image = std::unique_ptr<VipsImage, Unref>;

void start_vips() {
  g_log_set_handler(
      "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, void*) {}, nullptr);
  if (VIPS_INIT("brood") != 0) throw std::runtime_error(std::string("libvips: ") + vips_error_buffer());
  vips_cache_set_max(0);  // no file is read twice, and a cached loader would outlive its bytes
}

/// Reads the header only.
template <class... Options>
Image open_with(int (*loader)(void*, std::size_t, VipsImage**, ...), std::string_view bytes,
                Options... options) {
  VipsImage* image = nullptr;
  if (loader(const_cast<char*>(bytes.data()), bytes.size(), &image, "access", VIPS_ACCESS_SEQUENTIAL,
             "fail_on", VIPS_FAIL_ON_ERROR, options..., nullptr) != 0) {
    refuse_damaged();
  }
  Image owned(image);
  check_claimed_size(image->Xsize, image->Ysize);
  return owned;
}

Image open_jpeg(std::string_view bytes, int least_side) {
  Image whole = open_with(vips_jpegload_buffer, bytes);
  const int shrink = jpeg_reduction(whole->Xsize, whole->Ysize, least_side);
  if (shrink == 1) return whole;
  return open_with(vips_jpegload_buffer, bytes, "shrink", shrink);
}

Image open_image(std::string_view bytes, Codec codec, int least_side) {
  switch (codec) {
    case Codec::jpeg:
      return open_jpeg(bytes, least_side);
    case Codec::png:
      return open_with(vips_pngload_buffer, bytes);
    case Codec::webp:
      return open_with(vips_webpload_buffer, bytes);
    case Codec::gif:
      return open_with(vips_gifload_buffer, bytes);
    case Codec::tiff:
      return open_with(vips_tiffload_buffer, bytes);
    default:
      if (vips_type_find("VipsOperation", "heifload_buffer") == 0)
        throw Undecodable("the installed libvips has no module for HEIC and AVIF");
      return open_with(vips_heifload_buffer, bytes);
  }
}

void check_samples(const VipsImage& image) {
  const bool whole_numbers = image.BandFmt == VIPS_FORMAT_UCHAR || image.BandFmt == VIPS_FORMAT_USHORT;
  const bool grey = image.Type == VIPS_INTERPRETATION_B_W || image.Type == VIPS_INTERPRETATION_GREY16;
  const bool rgb = image.Type == VIPS_INTERPRETATION_sRGB || image.Type == VIPS_INTERPRETATION_RGB16;
  const bool known = (grey && image.Bands <= 2) || (rgb && (image.Bands == 3 || image.Bands == 4)) ||
                     (image.Type == VIPS_INTERPRETATION_CMYK && image.Bands == 4);
  if (!whole_numbers || !known) throw Undecodable("its pixels are not 8-bit or 16-bit grey, RGB or CMYK");
}

/// Pulls strips through a region, which decodes on this thread: a sink would start a pool for each image.
Picture read_pixels(VipsImage& image) {
  constexpr int strip_rows = 64;
  Picture picture{{image.Bands, image.Ysize, image.Xsize}};
  picture.pixels.reserve(picture.shape.values());
  const int row_values = image.Xsize * image.Bands;
  const std::unique_ptr<VipsRegion, Unref> region(vips_region_new(&image));
  for (int top = 0; top < image.Ysize; top += strip_rows) {
    const VipsRect strip{0, top, image.Xsize, std::min(strip_rows, image.Ysize - top)};
    if (!region || vips_region_prepare(region.get(), &strip) != 0) refuse_damaged();
    for (int row = top; row < top + strip.height; ++row) {
      const VipsPel* bytes = VIPS_REGION_ADDR(region.get(), 0, row);
      if (image.BandFmt == VIPS_FORMAT_UCHAR) {
        picture.pixels.insert(picture.pixels.end(), bytes, bytes + row_values);
      } else {
        const auto* words = reinterpret_cast<const std::uint16_t*>(bytes);
        for (int value = 0; value < row_values; ++value) picture.pixels.push_back(words[value] >> 8);
      }
    }
  }
  return picture;
}

Picture inks_to_rgb(const Picture& inks) {
  Picture picture{{3, inks.shape.height, inks.shape.width}};
  picture.pixels.reserve(picture.shape.values());
  for (std::size_t pixel = 0; pixel < inks.pixels.size(); pixel += 4) {
    const int light = 255 - inks.pixels[pixel + 3];
    for (int ink = 0; ink < 3; ++ink)
      picture.pixels.push_back(((255 - inks.pixels[pixel + ink]) * light + 127) / 255);
  }
  return picture;
}

}  // namespace

Picture decode_with_vips(std::string_view bytes, Codec codec, int least_side) {
  static std::once_flag started;
  std::call_once(started, start_vips);
  const Image image = open_image(bytes, codec, least_side);
  check_samples(*image);
  Picture picture = read_pixels(*image);
  if (image->Type == VIPS_INTERPRETATION_CMYK) picture = inks_to_rgb(picture);
  picture = upright(std::move(picture), vips_image_get_orientation(image.get()));
  picture.from_16_bits = image->BandFmt == VIPS_FORMAT_USHORT;
  return picture;
}

}  // namespace brood
