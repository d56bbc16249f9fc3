#include "engine/table/names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace brood {
namespace {

std::optional<std::string> normalised(std::string_view text, bool fold_case) {
  if (is_ascii(text)) return std::string(text);
  const int options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | (fold_case ? UTF8PROC_CASEFOLD : 0);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (size < 0) return std::nullopt;
  return std::string(bytes, bytes + size);
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; });
}

std::optional<std::string> composed(std::string_view text) { return normalised(text, false); }

std::string folded(std::string_view name) {
  std::string kept;
  for (const unsigned char letter : normalised(name, true).value_or(std::string(name))) {
    if (letter >= 0x80 || std::isalnum(letter) != 0) kept += static_cast<char>(std::tolower(letter));
  }
  return kept;
}

}  // namespace brood
