#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace brood {

/// "did you mean 'NAME'?", if one of the names is within three letters of what was typed.
std::optional<std::string> suggestion(std::string_view typed, std::span<const std::string> names);

}  // namespace brood
