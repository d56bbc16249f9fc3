#pragma once

#include <string>

namespace brood {

/// The text of a file that a person wrote, or of standard input for "-", with no byte order mark and with
/// every line ending in \n. Throws BadInput if it is unreadable, not UTF-8 text, or too large.
std::string read_text_file(const std::string& path, int most_megabytes = 4);

}  // namespace brood
