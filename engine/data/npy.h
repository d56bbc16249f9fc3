// One array in NumPy's .npy format, versions 1 to 3.
#pragma once

#include <string>
#include <vector>

#include "engine/data/file_tree.h"

namespace brood {

/// Its values are numbered in C order, whatever the order in the file.
class NpyArray {
 public:
  /// Reads and checks the header. Throws BadInput, also for pickled objects and a size that the file lacks.
  NpyArray(const FileTree& tree, std::filesystem::path path);

  const std::vector<std::int64_t>& sizes() const { return sizes_; }
  std::int64_t count() const { return count_; }
  int bytes_per_value() const { return value_bytes_; }
  bool is_text() const { return kind_ == 'U' || kind_ == 'S'; }
  bool is_fractional() const { return kind_ == 'f'; }
  bool is_boolean() const { return kind_ == 'b'; }
  bool holds_bytes() const { return kind_ == 'u' && value_bytes_ == 1; }

  /// Must come before the values are read. An array in Fortran's order is then held in memory, for a moment
  /// twice; any other is read as it is asked for.
  void prepare();
  int bytes_per_value_to_prepare() const { return fortran_order_ ? 2 * value_bytes_ : 0; }

  // These give `count` values from `first` on, and are safe to call from several threads.
  /// Little-endian.
  std::string bytes(std::int64_t first, std::int64_t count) const;
  std::vector<double> numbers(std::int64_t first, std::int64_t count) const;
  /// As UTF-8.
  std::vector<std::string> texts(std::int64_t first, std::int64_t count) const;

  [[noreturn]] void refuse(std::string_view cause) const { refuse_data(path_, cause); }

 private:
  void parse_header(std::string_view header);
  void parse_type(std::string_view type);
  std::string stored_bytes(std::int64_t first, std::int64_t count) const;

  const FileTree& tree_;
  std::filesystem::path path_;
  std::int64_t data_offset_ = 0;
  char kind_ = 0;
  int value_bytes_ = 0;
  bool big_endian_ = false;
  bool fortran_order_ = false;
  std::vector<std::int64_t> sizes_;
  std::int64_t count_ = 0;
  std::string reordered_;
};

}  // namespace brood
