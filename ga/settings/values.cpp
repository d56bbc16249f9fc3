#include "ga/settings/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "kernels/ops.h"

namespace brood {
namespace {

constexpr int max_listed_units = 1000;

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw BadInput(fmt::format("expected {}, not '{:.60}'", expected, text));
}

template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// Every text that `pattern` stands for, with each run such as 16/32 or 1..3 replaced by one of its numbers.
std::vector<std::string> expand(std::string_view pattern) {
  constexpr std::string_view numeric = "0123456789./";
  std::vector<std::string> texts{""};
  while (!pattern.empty()) {
    const std::string_view letters = pattern.substr(0, pattern.find_first_of(numeric));
    pattern.remove_prefix(letters.size());
    const std::string_view numbers = pattern.substr(0, pattern.find_first_not_of(numeric));
    pattern.remove_prefix(numbers.size());
    for (std::string& text : texts) text += letters;
    if (numbers.empty()) break;
    std::vector<std::string> longer;
    for (const std::string_view choice : split_text(numbers, "/")) {
      const Range range = parse_range(choice, 1, 1'000'000);
      for (int number = range.least; number <= range.most; ++number) {
        for (const std::string& text : texts) longer.push_back(text + std::to_string(number));
        if (longer.size() > max_listed_units) return longer;
      }
    }
    texts = std::move(longer);
  }
  return texts;
}

}  // namespace

std::vector<std::string_view> split_text(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    parts.push_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::int64_t parse_count(std::string_view text, std::int64_t least, std::int64_t most) {
  std::string digits(text);
  for (const auto& [suffix, exponent] :
       {std::pair{'k', "e3"}, {'K', "e3"}, {'M', "e6"}, {'G', "e9"}, {'T', "e12"}, {'P', "e15"}}) {
    if (digits.ends_with(suffix)) digits.replace(digits.size() - 1, 1, exponent);
  }
  // 20.000 is twenty to some and twenty thousand to others.
  const bool ambiguous = digits.ends_with(".000");
  const double value = to_number<double>(digits).value_or(NAN);
  if (ambiguous || value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    refuse(text, fmt::format("a whole number from {} to {}", least, most));
  }
  return static_cast<std::int64_t>(value);
}

int parse_int(std::string_view text, int least, int most) {
  return static_cast<int>(parse_count(text, least, most));
}

std::uint64_t parse_seed(std::string_view text) {
  const auto seed = to_number<std::uint64_t>(text);
  if (!seed) refuse(text, "a whole number, 0 or more");
  return *seed;
}

double parse_real(std::string_view text, double least, double most) {
  const double value = to_number<double>(text).value_or(NAN);
  if (std::isnan(value) || value < least || value > most) {
    refuse(text, fmt::format("a number from {:g} to {:g}", least, most));
  }
  return value;
}

double parse_duration(std::string_view text) {
  constexpr double longest = 366 * 86400.0;
  static const std::map<std::string, double> units{{"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                                                   {"sec", 1},   {"m", 60},    {"min", 60},
                                                   {"h", 3600},  {"hr", 3600}, {"d", 86400}};
  constexpr std::string_view numeric = "0123456789.";
  if (text == "0") return 0;
  double seconds = text.empty() ? NAN : 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view number = rest.substr(0, rest.find_first_not_of(numeric));
    rest.remove_prefix(number.size());
    const std::string_view letters = rest.substr(0, rest.find_first_of(numeric));
    rest.remove_prefix(letters.size());
    const auto unit = units.find(std::string(trimmed(letters)));
    seconds += unit == units.end() ? NAN : to_number<double>(number).value_or(NAN) * unit->second;
  }
  if (!(seconds <= longest))
    refuse(text, "a time with its unit, such as 2ms, 90s, 10m or 1h30m, of at most 366d");
  return seconds;
}

bool parse_bool(std::string_view text) { return parse_choice(text, {"true", "false"}) == 0; }

int parse_choice(std::string_view text, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, text);
  if (found == names.end()) refuse(text, fmt::format("{}", fmt::join(names, " or ")));
  return static_cast<int>(found - names.begin());
}

Range parse_range(std::string_view text, int least, int most) {
  std::string commas(text);
  if (const std::size_t dots = commas.find(".."); dots != std::string::npos) commas.replace(dots, 2, ",");
  const std::vector<std::string_view> ends = split_text(commas, ",-");
  const Range range{to_number<int>(ends.front()).value_or(-1), to_number<int>(ends.back()).value_or(-1)};
  if (ends.size() > 2 || range.least < least || range.least > range.most || range.most > most) {
    refuse(text, fmt::format("a range LOW..HIGH within {}..{}", least, most));
  }
  return range;
}

std::vector<Unit> parse_units(std::string_view text) {
  std::vector<Unit> units;
  for (const std::string_view pattern : split_text(text, ",")) {
    const std::vector<std::string> names = expand(pattern);
    if (units.size() + names.size() > max_listed_units)
      refuse(text, fmt::format("at most {} units", max_listed_units));
    for (const std::string& name : names) {
      const Architecture parsed = parse_architecture(name);
      if (parsed.units.size() > 1 || parsed.flatten) refuse(pattern, "units separated by commas");
      units.push_back(parsed.units.front());
    }
  }
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  return units;
}

ImageShape parse_image_shape(std::string_view text) {
  constexpr int max_side = 4096;
  const std::vector<std::string_view> sizes = split_text(text, "xX");
  if (sizes.size() != 3) refuse(text, "CHANNELSxHEIGHTxWIDTH, such as 3x32x32");
  return {at_place("channels", [&] { return parse_int(sizes[0], 1, max_image_channels); }),
          at_place("height", [&] { return parse_int(sizes[1], 1, max_side); }),
          at_place("width", [&] { return parse_int(sizes[2], 1, max_side); })};
}

}  // namespace brood
