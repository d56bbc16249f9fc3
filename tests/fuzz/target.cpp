#include "tests/fuzz/target.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "kernels/errors.h"
#include "kernels/random.h"
#include "tests/support/files.h"

namespace brood::fuzz {

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const auto group : {data_set_targets, model_targets, picture_targets, text_targets})
    std::ranges::move(group(), std::back_inserter(targets));
  return targets;
}

bool accepts(const Target& target, std::string_view bytes) try {
  target.read(bytes);
  return true;
} catch (const BadInput&) {
  return false;
} catch (const OutOfMemory&) {
  return false;
}

void demand(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

std::string noise(int bytes, int seed) {
  std::string text(bytes, '\0');
  for (int index = 0; index < bytes; ++index) text[index] = static_cast<char>(random_bits(seed, index));
  return text;
}

std::string big_endian(std::uint32_t word) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(word >> shift);
  return bytes;
}

std::filesystem::path folder_of(std::string_view bytes, std::span<const char* const> names) {
  static const TemporaryFolder folder;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) std::filesystem::remove(file);
  for (const char* name : names) {
    const std::size_t end = name == names.back() ? std::string_view::npos : bytes.find(next_file);
    folder.write(name, bytes.substr(0, end));
    if (end == std::string_view::npos) break;
    bytes.remove_prefix(end + next_file.size());
  }
  return folder.path();
}

std::filesystem::path file_of(std::string_view bytes) {
  constexpr std::array names{"input"};
  return folder_of(bytes, names) / names.front();
}

}  // namespace brood::fuzz
