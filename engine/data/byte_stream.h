#pragma once

#include <memory>
#include <span>

#include "engine/data/file_tree.h"

struct z_stream_s;

namespace brood {

/// Reads a file from start to end, through gzip if that is how it starts.
class ByteStream {
 public:
  ByteStream(const FileTree& tree, std::filesystem::path path);

  bool is_gzipped() const { return inflater_ != nullptr; }

  /// Fills less than all of `bytes` only at the end, where the checksum is verified. Throws BadInput if the
  /// gzip data is damaged or cut short.
  std::int64_t read(std::span<std::uint8_t> bytes);

 private:
  struct End {
    void operator()(z_stream_s* inflater) const;
  };

  bool has_input();
  std::size_t copy_some(std::span<std::uint8_t> bytes);
  std::size_t inflate_some(std::span<std::uint8_t> bytes);

  const FileTree& tree_;
  std::filesystem::path path_;
  std::int64_t offset_ = 0;  ///< of the end of `input_`
  std::string input_;
  std::size_t used_ = 0;
  std::unique_ptr<z_stream_s, End> inflater_;
  bool inside_member_ = false;
};

}  // namespace brood
