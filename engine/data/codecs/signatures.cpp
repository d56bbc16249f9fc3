#include <algorithm>
#include <array>

#include "engine/data/codecs/codecs.h"

namespace brood {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view pattern;  ///< ? stands for any byte
  Codec codec;
};

constexpr auto signatures = std::to_array<Signature>({
    {"\xFF\xD8\xFF", Codec::jpeg},
    {"\x89PNG\r\n\x1A\n", Codec::png},
    {"RIFF????WEBP", Codec::webp},
    {"GIF8?a", Codec::gif},
    {"II*\0"sv, Codec::tiff},
    {"MM\0*"sv, Codec::tiff},
    {"II+\0"sv, Codec::tiff},
    {"MM\0+"sv, Codec::tiff},
    {"????ftyphei", Codec::heif},
    {"????ftypmif1", Codec::heif},
    {"????ftypavif", Codec::heif},
    {"BM?????????????\0\0\0"sv, Codec::bmp},
});

}  // namespace

std::optional<Codec> codec_of(std::string_view bytes) {
  const auto fits = [](char wanted, char byte) { return wanted == '?' || wanted == byte; };
  for (const auto& [pattern, codec] : signatures) {
    if (std::ranges::equal(pattern, bytes.substr(0, pattern.size()), fits)) return codec;
  }
  return std::nullopt;
}

}  // namespace brood
