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

/// libvips asks this of every thread that it did not start itself.
struct VipsThread {
  ~VipsThread() { vips_thread_shutdown(); }
};

[[noreturn]] void refuse(Codec codec) {
  if (codec != Codec::heif) refuse_damaged();
  throw Undecodable("it is cut short or damaged, or the installed libheif has no plugin for its codec");
}

/// Reads the header only.
Image open_image(std::string_view bytes, Codec codec) {
  VipsImage* image = nullptr;
  const auto load = [&](auto loader, auto... options) {
    if (loader(const_cast<char*>(bytes.data()), bytes.size(), &image, "access", VIPS_ACCESS_SEQUENTIAL,
               "fail_on", VIPS_FAIL_ON_ERROR, options..., nullptr) != 0)
      refuse(codec);
  };
  if (codec == Codec::png) load(vips_pngload_buffer);
  if (codec == Codec::webp) load(vips_webpload_buffer);
  if (codec == Codec::gif) load(vips_gifload_buffer);
  if (codec == Codec::tiff) load(vips_tiffload_buffer);
  if (codec == Codec::heif) {
    if (vips_type_find("VipsOperation", "heifload_buffer") == 0)
      throw Undecodable("the installed libvips has no module for HEIC and AVIF");
    // From 8.18.3 libvips would allow 16 items, and a phone's photograph has dozens of tiles.
    load(vips_heifload_buffer, "unlimited", TRUE);
  }
  return Image(image);
}

/// How many of the first bands are colour or transparency. libvips does not say what a TIFF's other bands
/// are. Where the file does not say either, as those of OpenCV do not, they are taken for transparency.
int bands_to_keep(const VipsImage& image, std::string_view bytes, Codec codec) {
  constexpr int extra_samples_tag = 338;
  constexpr std::uint64_t unspecified = 0;
  const bool opaque = codec == Codec::tiff && tiff_tag(bytes, extra_samples_tag) == unspecified;
  const bool grey = image.Type == VIPS_INTERPRETATION_B_W || image.Type == VIPS_INTERPRETATION_GREY16;
  const bool rgb = image.Type == VIPS_INTERPRETATION_sRGB || image.Type == VIPS_INTERPRETATION_RGB16;
  if (image.BandFmt != VIPS_FORMAT_UCHAR && image.BandFmt != VIPS_FORMAT_USHORT) refuse_samples();
  if (rgb && image.Bands >= 3) return opaque ? 3 : std::min(image.Bands, 4);
  if (image.Type == VIPS_INTERPRETATION_CMYK && image.Bands == 4) return 4;
  if (!grey) refuse_samples();
  if (image.Bands > (opaque ? 1 : 2))
    throw Undecodable("its bands are not colours; to train on up to four of them, use NumPy arrays");
  return image.Bands;
}

/// The high byte of each of the first `kept` bands.
template <class Sample>
void append_row(const VipsPel* row, const VipsImage& image, int kept, std::vector<std::uint8_t>& pixels) {
  const auto* samples = reinterpret_cast<const Sample*>(row);
  for (int column = 0; column < image.Xsize; ++column, samples += image.Bands) {
    for (int band = 0; band < kept; ++band) pixels.push_back(samples[band] >> 8 * (sizeof(Sample) - 1));
  }
}

/// Pulls strips through a region, which decodes on this thread: a sink would start a pool for each image.
Picture read_pixels(VipsImage& image, int bands, Codec codec) {
  constexpr int strip_rows = 64;
  Picture picture{{bands, image.Ysize, image.Xsize}};
  picture.pixels.reserve(picture.shape.values());
  const std::unique_ptr<VipsRegion, Unref> region(vips_region_new(&image));
  for (int top = 0; top < image.Ysize; top += strip_rows) {
    const VipsRect strip{0, top, image.Xsize, std::min(strip_rows, image.Ysize - top)};
    if (!region || vips_region_prepare(region.get(), &strip) != 0) refuse(codec);
    for (int row = top; row < top + strip.height; ++row) {
      const VipsPel* bytes = VIPS_REGION_ADDR(region.get(), 0, row);
      if (image.BandFmt == VIPS_FORMAT_USHORT) {
        append_row<std::uint16_t>(bytes, image, bands, picture.pixels);
      } else if (bands < image.Bands) {
        append_row<std::uint8_t>(bytes, image, bands, picture.pixels);
      } else {
        picture.pixels.insert(picture.pixels.end(), bytes, bytes + image.Xsize * bands);
      }
    }
  }
  return picture;
}

}  // namespace

Picture decode_with_vips(std::string_view bytes, Codec codec) {
  static std::once_flag started;
  std::call_once(started, start_vips);
  thread_local const VipsThread thread;
  const Image image = open_image(bytes, codec);
  check_claimed_size(image->Xsize, image->Ysize);
  const int bands = bands_to_keep(*image, bytes, codec);
  Picture picture = read_pixels(*image, bands, codec);
  if (image->Type == VIPS_INTERPRETATION_CMYK) picture = inks_to_rgb(picture);
  picture = upright(std::move(picture), vips_image_get_orientation(image.get()));
  picture.from_16_bits = image->BandFmt == VIPS_FORMAT_USHORT;
  picture.lost_bands = bands < image->Bands;
  return picture;
}

}  // namespace brood
