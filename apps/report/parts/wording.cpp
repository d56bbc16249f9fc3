#include "apps/report/parts/wording.h"

#include <fmt/core.h>

#include <cmath>

namespace brood::report {
namespace {

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,-./:@_";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

std::string percent(double share, int decimals) { return fmt::format("{:.{}f}%", 100 * share, decimals); }

std::string compact(double number) {
  double scaled = number;
  for (const std::string_view suffix : {"", "k", "M", "G", "T"}) {
    if (std::abs(scaled) < 999.5) return fmt::format("{:.3g}{}", scaled, suffix);
    scaled /= 1000;
  }
  return fmt::format("{:.3g}", number);
}

std::string elapsed_text(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.{}f} s", seconds, seconds < 0.995 ? 2 : 1);
  const long whole = std::lround(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string shortened(std::string_view text, std::size_t letters) {
  std::vector<std::size_t> starts;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if ((text[index] & 0xC0) != 0x80) starts.push_back(index);
  }
  if (starts.size() <= letters) return std::string(text);
  const std::size_t tail = (letters - 1) / 2;
  starts.push_back(text.size());
  return fmt::format("{}…{}", text.substr(0, starts[letters - 1 - tail]),
                     text.substr(starts[starts.size() - 1 - tail]));
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

}  // namespace brood::report
