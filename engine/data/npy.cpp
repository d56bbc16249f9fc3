#include "engine/data/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>

#include "engine/half_precision.h"
#include "engine/text.h"

namespace brood {
namespace {

constexpr std::string_view damaged_header =
    "its header is not that of a NumPy array; save it again with numpy.savez";

constexpr std::size_t max_axes = 64;  ///< NumPy's own limit

/// What follows `key` in the header, which is a Python dictionary.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? std::string_view() : trimmed(header.substr(colon + 1));
}

/// Removes a number from the front of `text`. Negative if there is none.
std::int64_t take_number(std::string_view& text) {
  std::int64_t number = -1;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

template <class Value>
Value value_at(const char* bytes) {
  Value value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

struct Half {
  std::uint16_t bits;
  explicit operator double() const { return from_half_bits(bits); }
};

/// From whichever of the types has `value_bytes`.
template <class Value, class... Others>
void convert(const char* bytes, int value_bytes, std::span<double> values) {
  if constexpr (sizeof...(Others) > 0) {
    if (value_bytes != sizeof(Value)) return convert<Others...>(bytes, value_bytes, values);
  }
  for (double& value : values) {
    value = static_cast<double>(value_at<Value>(bytes));
    bytes += sizeof(Value);
  }
}

void append_utf8(std::string& text, std::uint32_t code) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((tail == 0 ? 0 : 0xFF80 >> tail) | code >> 6 * tail);
  for (int byte = tail - 1; byte >= 0; --byte) text += static_cast<char>(0x80 | (code >> 6 * byte & 0x3F));
}

}  // namespace

NpyArray::NpyArray(const FileTree& tree, std::filesystem::path path) : tree_(tree), path_(std::move(path)) {
  constexpr std::int64_t max_header_bytes = 1 << 16;
  const std::string start = tree.read(path_, 0, max_header_bytes);
  if (start.size() < 12 || !start.starts_with("\x93NUMPY")) refuse(damaged_header);
  if (start[6] < 1 || start[6] > 3) refuse("its version of NumPy's format is not 1, 2 or 3");
  const bool first_version = start[6] == 1;
  const std::int64_t header_offset = first_version ? 10 : 12;
  const std::int64_t header_bytes =
      first_version ? value_at<std::uint16_t>(&start[8]) : value_at<std::uint32_t>(&start[8]);
  data_offset_ = header_offset + header_bytes;
  if (data_offset_ > std::ssize(start)) refuse(damaged_header);
  parse_header(std::string_view(start).substr(header_offset, header_bytes));

  const std::int64_t held_bytes = tree.size(path_) - data_offset_;
  double promised = 1;  // a lying header would overflow an integer
  for (const std::int64_t size : sizes_) promised *= static_cast<double>(size);
  if (!(promised * value_bytes_ <= static_cast<double>(held_bytes))) {
    refuse(fmt::format("it is cut short: its header promises {} values, and it holds {} bytes",
                       fmt::join(sizes_, " x "), held_bytes));
  }
  count_ = static_cast<std::int64_t>(promised);
}

void NpyArray::parse_header(std::string_view header) {
  const std::string_view type = after_key(header, "'descr'");
  std::string_view shape = after_key(header, "'shape'");
  if (type.starts_with('['))
    refuse("it is a structured array; save the images and the labels as arrays of their own");
  if (!type.starts_with('\'') || !shape.starts_with('(')) refuse(damaged_header);
  parse_type(type.substr(1, type.find('\'', 1) - 1));
  fortran_order_ = after_key(header, "'fortran_order'").starts_with("True");
  shape.remove_prefix(1);
  while (!shape.starts_with(')')) {
    sizes_.push_back(take_number(shape));
    if (sizes_.back() < 0 || sizes_.size() > max_axes) refuse(damaged_header);
    shape.remove_prefix(std::min(shape.find_first_not_of("L, "), shape.size()));  // Python 2 wrote 28L
  }
}

void NpyArray::parse_type(std::string_view type) {
  if (type.size() < 2) refuse(damaged_header);
  big_endian_ = type[0] == '>';
  kind_ = type[1];
  if (kind_ == 'O') {
    refuse("it holds pickled Python objects; save an array of numbers or strings, with images of one size");
  }
  std::string_view digits = type.substr(2);
  const std::int64_t size = take_number(digits);
  constexpr std::int64_t longest_text = 4096;
  const bool word = size == 2 || size == 4 || size == 8;
  const bool known = is_text()      ? size >= 1 && size <= longest_text
                     : kind_ == 'f' ? word
                                    : (kind_ == 'u' || kind_ == 'i' || kind_ == 'b') && (word || size == 1);
  if (!known) refuse(fmt::format("its values have the type {}; convert them to uint8 or float32", type));
  value_bytes_ = static_cast<int>(kind_ == 'U' ? 4 * size : size);
}

std::string NpyArray::stored_bytes(std::int64_t first, std::int64_t count) const {
  std::string bytes = tree_.read(path_, data_offset_ + first * value_bytes_, count * value_bytes_);
  if (std::ssize(bytes) != count * value_bytes_) refuse("it is cut short");
  if (big_endian_ && kind_ != 'S') {
    const int word = kind_ == 'U' ? 4 : value_bytes_;
    for (auto start = bytes.begin(); start != bytes.end(); start += word) std::reverse(start, start + word);
  }
  return bytes;
}

void NpyArray::prepare() {
  if (!fortran_order_ || count_ == 0) return;
  const std::string stored = stored_bytes(0, count_);
  std::vector<std::int64_t> strides{value_bytes_};
  for (const std::int64_t size : sizes_) strides.push_back(strides.back() * size);
  reordered_.resize(stored.size());
  std::vector<std::int64_t> position(sizes_.size());
  std::int64_t from = 0;
  for (std::size_t to = 0; to < stored.size(); to += value_bytes_) {
    std::memcpy(&reordered_[to], &stored[from], value_bytes_);
    for (auto axis = std::ssize(sizes_) - 1; axis >= 0; --axis) {
      from += strides[axis];
      if (++position[axis] < sizes_[axis]) break;
      position[axis] = 0;
      from -= strides[axis + 1];
    }
  }
}

std::string NpyArray::bytes(std::int64_t first, std::int64_t count) const {
  return fortran_order_ ? reordered_.substr(first * value_bytes_, count * value_bytes_)
                        : stored_bytes(first, count);
}

std::vector<double> NpyArray::numbers(std::int64_t first, std::int64_t count) const {
  const std::string raw = bytes(first, count);
  std::vector<double> values(count);
  if (kind_ == 'f') {
    convert<Half, float, double>(raw.data(), value_bytes_, values);
  } else if (kind_ == 'i') {
    convert<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(raw.data(), value_bytes_, values);
  } else {
    convert<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(raw.data(), value_bytes_, values);
  }
  return values;
}

std::vector<std::string> NpyArray::texts(std::int64_t first, std::int64_t count) const {
  const std::string raw = bytes(first, count);
  std::vector<std::string> texts;
  for (std::size_t start = 0; start < raw.size(); start += value_bytes_) {
    std::string text = kind_ == 'S' ? raw.substr(start, value_bytes_) : "";
    for (int offset = 0; kind_ == 'U' && offset < value_bytes_; offset += 4)
      append_utf8(text, value_at<std::uint32_t>(&raw[start + offset]));
    texts.push_back(text.substr(0, text.find('\0')));
  }
  return texts;
}

}  // namespace brood
