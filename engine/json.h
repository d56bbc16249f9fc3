// JSON to and from text. For source files only: the library's users need not have nlohmann/json.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "kernels/errors.h"

namespace brood {

inline constexpr int max_json_depth = 32;

/// Throws nlohmann::json::exception, or BadInput past `max_json_depth`, since copying, comparing and printing
/// a value all recurse.
inline nlohmann::json parse_json(std::string_view text) {
  std::ptrdiff_t depth = 0;
  bool quoted = false;
  for (std::size_t place = 0; place < text.size(); ++place) {
    const char letter = text[place];
    if (letter == '\\') ++place;
    if (letter == '"') quoted = !quoted;
    if (quoted) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > max_json_depth)
      throw BadInput("its JSON is nested deeper than the limit of " + std::to_string(max_json_depth));
  }
  return nlohmann::json::parse(text);
}

/// Bytes that are not UTF-8, as a name may hold, become U+FFFD.
template <class Json = nlohmann::json>
std::string json_text(const std::type_identity_t<Json>& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace brood
