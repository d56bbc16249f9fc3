// Each parser behind one call, for libFuzzer and for the seeded mutations of the test suite.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace brood::fuzz {

struct Target {
  std::string name;
  /// Parses the bytes, and uses the result as a command would. It may refuse them with BadInput or
  /// OutOfMemory; any other exception is a fault.
  void (*read)(std::string_view bytes);
  std::vector<std::string> samples;  ///< that `read` accepts
};

std::vector<Target> data_set_targets();
std::vector<Target> model_targets();
std::vector<Target> picture_targets();
std::vector<Target> text_targets();
std::vector<Target> all_targets();

/// False for a proper refusal. Lets a fault through.
bool accepts(const Target& target, std::string_view bytes);

/// Throws std::logic_error unless the property holds.
void demand(bool holds, const char* property);

std::string noise(int bytes, int seed = 0);
std::string big_endian(std::uint32_t word);

/// Parts the files of one input.
inline const std::string next_file = "\n=next=\n";

/// A folder that holds only these files, or as many of them as `bytes` has parts, until the next call.
std::filesystem::path folder_of(std::string_view bytes, std::span<const char* const> names);
std::filesystem::path file_of(std::string_view bytes);

}  // namespace brood::fuzz
