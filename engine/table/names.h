// The names of columns, categories and classes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/wording.h"

namespace brood {

bool is_ascii(std::string_view text);

/// In Unicode's form NFC, so that an accented letter has one spelling. Nothing if it is not UTF-8.
std::optional<std::string> composed(std::string_view text);

/// In one case, without ASCII spaces and punctuation: what two spellings of a name have in common.
std::string folded(std::string_view name);

}  // namespace brood
