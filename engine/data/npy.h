// One array in NumPy's .npy format, versions 1 to 3.
#pragma once

#include <span>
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

  /// Must come before `numbers` and `text`.
  void load();
  /// Fills `values` with those from `first` on.
  void numbers(std::int64_t first, std::span<double> values) const;
  /// As UTF-8.
  std::string text(std::int64_t index) const;

  [[noreturn]] void refuse(std::string_view cause) const { refuse_data(path_, cause); }

 private:
  void parse_header(std::string_view header);
  void parse_type(std::string_view type);
  void to_c_order();

  const FileTree& tree_;
  std::filesystem::path path_;
  std::int64_t data_offset_ = 0;
  char kind_ = 0;
  int value_bytes_ = 0;
  bool big_endian_ = false;
  bool fortran_order_ = false;
  std::vector<std::int64_t> sizes_;
  std::int64_t count_ = 0;
  std::string data_;
};

}  // namespace brood
