// A TIFF structure is a byte order, a version, and the offset of a directory. A directory is a count of
// entries, each a tag, a type, a count of values, and the values or, if they do not fit there, their offset.
#include "engine/data/codecs/codecs.h"

namespace brood {

std::optional<std::uint64_t> tiff_tag(std::string_view bytes, std::uint64_t tag) {
  const bool big_endian = bytes.starts_with("MM");
  const auto number = [&](std::uint64_t offset, std::size_t size) {
    std::uint64_t value = 0;
    if (offset > bytes.size() || size > bytes.size() - offset) return value;
    for (std::size_t place = 0; place < size; ++place)
      value = value << 8 | static_cast<std::uint8_t>(bytes[offset + (big_endian ? place : size - 1 - place)]);
    return value;
  };
  constexpr int big_tiff = 43;
  const std::size_t word = number(2, 2) == big_tiff ? 8 : 4;
  const std::size_t count_bytes = word == 8 ? 8 : 2;
  const std::uint64_t directory = number(word, word);
  std::uint64_t entry = directory + count_bytes;
  for (auto left = number(directory, count_bytes); left > 0 && entry < bytes.size(); --left) {
    if (number(entry, 2) == tag) {
      constexpr int byte_type = 1;
      constexpr int long_type = 4;
      const std::uint64_t type = number(entry + 2, 2);
      const std::size_t size = type == byte_type ? 1 : type == long_type ? 4 : 2;
      const std::uint64_t field = entry + 4 + word;
      return number(number(entry + 4, word) <= word / size ? field : number(field, word), size);
    }
    entry += 4 + 2 * word;
  }
  return std::nullopt;
}

}  // namespace brood
