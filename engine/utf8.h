#pragma once

#include <string>

namespace brood {

/// The length of the longest beginning of `text` that is UTF-8.
std::size_t utf8_length(std::string text);

}  // namespace brood
