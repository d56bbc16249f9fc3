#include "tests/fuzz/target.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "kernels/errors.h"
#include "tests/support/files.h"

namespace brood::fuzz {

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const auto group : {image_targets, model_targets, text_targets})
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
