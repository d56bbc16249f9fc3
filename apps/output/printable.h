// Names from users' files must not steer the terminal.
#pragma once

#include <string>
#include <string_view>

namespace brood {

/// With a question mark for each control character, ASCII or Unicode, that is not among `kept`.
inline std::string printable(std::string_view text, std::string_view kept = {}) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0x80 && byte < 0xA0 && shown.ends_with('\xC2')) {  // U+0080 to U+009F
      shown.back() = '?';
    } else {
      shown += (byte < ' ' || byte == 0x7F) && kept.find(letter) == std::string_view::npos ? '?' : letter;
    }
  }
  return shown;
}

}  // namespace brood
