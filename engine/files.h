#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace brood {

/// After a crash or power cut the path holds its old contents or all of the new ones. Writers take turns.
/// Throws std::system_error, naming the file, and leaves the old contents; BadInput for a device or a folder.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

/// Also reads pipes. Throws BadInput, naming the file and the cause, without reading much past
/// `most_megabytes`.
std::string read_file(const std::filesystem::path& path, std::optional<int> most_megabytes = {});

}  // namespace brood
