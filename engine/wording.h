// Counts and lists as a person reads them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace brood {

/// 75,786
std::string grouped(std::int64_t count);
/// "1 image", "2,000 images". The plural is the noun and an s, unless it is given.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});
/// The first few with commas between, and how many more there are.
std::string listed(std::span<const std::string> items);

}  // namespace brood
