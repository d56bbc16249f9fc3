// The common kinds of PNG. Most of a small file's time goes to inflating, at which libdeflate is much quicker
// than the zlib that libpng must use.
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "engine/data/codecs/codecs.h"

namespace brood {
namespace {

struct Chunks {
  std::string_view header;
  std::string_view palette;
  std::string data;
  bool plain = true;
};

struct Header {
  ImageShape stored;  ///< an index into the palette is one channel
  int bits = 0;
  bool indexed = false;

  std::size_t row_bytes() const { return (std::int64_t{stored.width} * stored.channels * bits + 7) / 8; }
};

std::uint32_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t word = 0;
  for (const char byte : bytes.substr(offset, 4)) word = word << 8 | static_cast<std::uint8_t>(byte);
  return word;
}

/// A chunk is its length, its type, its contents, and a checksum of the last two. Those of every file are
/// checked here, because libvips before 8.16 does not check them where it uses libspng.
std::optional<Chunks> read_chunks(std::string_view bytes) {
  constexpr std::size_t signature_length = 8;
  constexpr std::size_t framing = 12;
  Chunks chunks;
  for (bytes.remove_prefix(signature_length); bytes.size() >= framing;) {
    const std::size_t length = word_at(bytes, 0);
    if (length > bytes.size() - framing) break;
    const std::string_view type = bytes.substr(4, 4);
    const std::string_view contents = bytes.substr(8, length);
    if (type == "IEND") return chunks.plain ? std::optional(std::move(chunks)) : std::nullopt;
    const bool critical = type[0] <= 'Z';
    if (critical && libdeflate_crc32(0, &bytes[4], 4 + length) != word_at(bytes, 8 + length))
      refuse_damaged();
    if (type == "eXIf" || type == "tRNS") chunks.plain = false;
    if (type == "IHDR") chunks.header = contents;
    if (type == "PLTE") chunks.palette = contents;
    if (type == "IDAT") chunks.data += contents;
    bytes.remove_prefix(framing + length);
  }
  return std::nullopt;
}

std::optional<Header> read_header(std::string_view bytes) {
  constexpr std::array channels_by_type{1, 0, 3, 1, 2, 0, 4};
  if (bytes.size() != 13) return std::nullopt;
  check_claimed_size(word_at(bytes, 0), word_at(bytes, 4));
  const int bits = static_cast<std::uint8_t>(bytes[8]);
  const std::size_t type = static_cast<std::uint8_t>(bytes[9]);
  const int channels = type < channels_by_type.size() ? channels_by_type[type] : 0;
  const bool packed = channels == 1 && (bits == 1 || bits == 2 || bits == 4);
  const bool usual_methods = word_at(bytes, 10) == 0;  // of compression, filtering and interlacing
  if (channels == 0 || (bits != 8 && !packed) || !usual_methods) return std::nullopt;
  return Header{
      {channels, static_cast<int>(word_at(bytes, 4)), static_cast<int>(word_at(bytes, 0))}, bits, type == 3};
}

/// Empty unless it inflates to exactly `size` bytes.
std::vector<std::uint8_t> inflated(std::string_view data, std::size_t size) {
  constexpr std::size_t best_ratio = 1032;
  if (size / best_ratio > data.size()) refuse_damaged();
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  std::vector<std::uint8_t> bytes(size);
  if (libdeflate_zlib_decompress(inflater.get(), data.data(), data.size(), bytes.data(), size, nullptr) !=
      LIBDEFLATE_SUCCESS)
    return {};
  return bytes;
}

/// Whichever of the three is nearest to left + above - corner.
int paeth(int left, int above, int corner) {
  const int from_left = std::abs(above - corner);
  const int from_above = std::abs(left - corner);
  const int from_corner = std::abs(left + above - 2 * corner);
  const int upper = from_above <= from_corner ? above : corner;
  return from_left <= std::min(from_above, from_corner) ? left : upper;
}

/// Adds to each byte its prediction from the same channel of three neighbours. `step` is a pixel's bytes.
bool unfilter(int filter, std::uint8_t* row, const std::uint8_t* above, std::size_t bytes, std::size_t step) {
  const auto add = [&](auto predict) {
    for (std::size_t at = 0; at < step; ++at) row[at] += predict(0, above[at], 0);
    for (std::size_t at = step; at < bytes; ++at)
      row[at] += predict(row[at - step], above[at], above[at - step]);
  };
  if (filter == 1) add([](int left, int, int) { return left; });
  if (filter == 2) add([](int, int up, int) { return up; });
  if (filter == 3) add([](int left, int up, int) { return (left + up) / 2; });
  if (filter == 4) add([](int left, int up, int corner) { return paeth(left, up, corner); });
  return filter <= 4;
}

/// The rows lose the filter that each starts with.
bool unfilter_all(std::vector<std::uint8_t>& rows, const Header& header) {
  const std::size_t row_bytes = header.row_bytes();
  const std::vector<std::uint8_t> zeros(row_bytes);
  const std::uint8_t* above = zeros.data();
  std::uint8_t* row = rows.data();
  for (std::size_t start = 0; start < rows.size(); start += 1 + row_bytes, row += row_bytes) {
    const int filter = rows[start];
    std::memmove(row, &rows[start + 1], row_bytes);
    if (!unfilter(filter, row, above, row_bytes, header.stored.channels)) return false;
    above = row;
  }
  rows.resize(row_bytes * header.stored.height);
  return true;
}

/// Of a palette's indices, or of grey with fewer than 8 bits.
bool append_row(const std::uint8_t* row, const Header& header, std::string_view palette,
                std::vector<std::uint8_t>& pixels) {
  const std::size_t largest = (1U << header.bits) - 1;
  for (std::int64_t bit = 0; bit < std::int64_t{header.stored.width} * header.bits; bit += header.bits) {
    const std::size_t value = row[bit / 8] >> (8 - header.bits - bit % 8) & largest;
    if (!header.indexed) {
      pixels.push_back(value * 255 / largest);
    } else if (value < palette.size() / 3) {
      for (const char channel : palette.substr(3 * value, 3)) pixels.push_back(channel);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Picture> decode_plain_png(std::string_view bytes) {
  const std::optional<Chunks> chunks = read_chunks(bytes);
  if (!chunks) return std::nullopt;
  const std::optional<Header> header = read_header(chunks->header);
  if (!header) return std::nullopt;
  const auto [channels, height, width] = header->stored;
  const std::size_t row_bytes = header->row_bytes();
  std::vector<std::uint8_t> rows = inflated(chunks->data, (1 + row_bytes) * height);
  if (rows.empty() || !unfilter_all(rows, *header)) return std::nullopt;
  if (header->bits == 8 && !header->indexed) return Picture{header->stored, std::move(rows)};

  Picture picture{{header->indexed ? 3 : channels, height, width}};
  picture.pixels.reserve(picture.shape.values());
  for (std::size_t start = 0; start < rows.size(); start += row_bytes) {
    if (!append_row(&rows[start], *header, chunks->palette, picture.pixels)) return std::nullopt;
  }
  return picture;
}

}  // namespace brood
