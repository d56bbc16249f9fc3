#include "engine/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace brood {

std::string grouped(std::int64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", grouped(count), plural);
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> items) {
  constexpr std::int64_t most = 12;
  constexpr std::int64_t shown = 10;
  if (std::ssize(items) <= most) return fmt::format("{:.120}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", listed(items.first(shown)), std::ssize(items) - shown);
}

}  // namespace brood
