// A training in progress, as a file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace brood {

struct Checkpoint {
  std::vector<double> losses;       ///< of each leg completed
  std::vector<float> weight_sums;   ///< empty until averaging begins
  std::vector<std::byte> snapshot;  ///< of the Network
};

/// `identity` is any text that tells this training from every other.
void write_checkpoint(const std::filesystem::path& path, std::string_view identity,
                      const Checkpoint& checkpoint);

/// Nothing if the file is missing, damaged, of another format version or of another identity.
std::optional<Checkpoint> read_checkpoint(const std::filesystem::path& path, std::string_view identity);

}  // namespace brood
