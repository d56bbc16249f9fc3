#include "engine/data/byte_stream.h"

#include <zlib.h>

#include <algorithm>

namespace brood {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 18;
constexpr char first_gzip_byte = 0x1F;

}  // namespace

ByteStream::ByteStream(const FileTree& tree, std::filesystem::path path)
    : tree_(tree), path_(std::move(path)) {
  if (!has_input() || !input_.starts_with("\x1F\x8B")) return;
  constexpr int with_gzip_header = 16;
  inflater_.reset(new z_stream{});
  if (inflateInit2(inflater_.get(), MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
}

void ByteStream::End::operator()(z_stream_s* inflater) const {
  inflateEnd(inflater);
  delete inflater;
}

std::int64_t ByteStream::read(std::span<std::uint8_t> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    if (!has_input()) {
      if (inside_member_) refuse_data(path_, "it is cut short; download it again");
      break;
    }
    // Like gzip itself, this joins members that follow each other and ignores any padding after the last.
    if (inflater_ && !inside_member_ && input_[used_] != first_gzip_byte) break;
    done += inflater_ ? inflate_some(bytes.subspan(done)) : copy_some(bytes.subspan(done));
  }
  return static_cast<std::int64_t>(done);
}

bool ByteStream::has_input() {
  if (used_ == input_.size()) {
    input_ = tree_.read(path_, offset_, chunk_bytes);
    offset_ += std::ssize(input_);
    used_ = 0;
  }
  return !input_.empty();
}

std::size_t ByteStream::copy_some(std::span<std::uint8_t> bytes) {
  const std::size_t count = input_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), used_);
  used_ += count;
  return count;
}

std::size_t ByteStream::inflate_some(std::span<std::uint8_t> bytes) {
  z_stream& inflater = *inflater_;
  inflater.next_in = reinterpret_cast<Bytef*>(&input_[used_]);
  inflater.avail_in = input_.size() - used_;
  inflater.next_out = bytes.data();
  inflater.avail_out = std::min<std::size_t>(bytes.size(), UINT_MAX);
  const int status = inflate(&inflater, Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END)
    refuse_data(path_, "its gzip data is damaged; download it again");
  used_ = input_.size() - inflater.avail_in;
  const std::size_t count = inflater.next_out - bytes.data();
  inside_member_ = status == Z_OK;
  if (!inside_member_) inflateReset(&inflater);
  return count;
}

}  // namespace brood
