#include "engine/architecture.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <span>

#include "engine/text.h"
#include "kernels/errors.h"

namespace brood {
namespace {

constexpr int max_units = 200;
constexpr int max_width = 4096;
constexpr int max_count = 100;

[[noreturn]] void refuse(std::string_view unit, std::string_view cause) {
  constexpr std::size_t longest_shown = 40;
  throw BadInput(fmt::format("genome unit '{}': {}", unit.substr(0, longest_shown), cause));
}

[[noreturn]] void refuse_form(std::string_view unit) {
  refuse(unit,
         "expected a unit such as R64x3, B64x2, C64x1, D12x6, D12x6c128, Pmax, Pavg or S2, or F at the end");
}

/// Takes `marker` and the number after it off the front of `rest`.
int take_number(std::string_view unit, std::string_view& rest, char marker, std::string_view what,
                int limit) {
  if (!rest.starts_with(marker)) refuse_form(unit);
  int value = 0;
  const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), value);
  if (error == std::errc::invalid_argument) refuse_form(unit);
  if (value < 1 || value > limit) refuse(unit, fmt::format("its {} must be from 1 to {}", what, limit));
  rest.remove_prefix(end - rest.data());
  return value;
}

Unit parse_unit(std::string_view text, std::string_view lower) {
  if (lower == "pmax") return {UnitKind::max_pool};
  if (lower == "pavg") return {UnitKind::average_pool};
  Unit unit;
  if (lower.starts_with('s')) {
    unit = {UnitKind::stem, take_number(text, lower, 's', "patch", max_patch)};
    if (!lower.empty()) refuse_form(text);
    return unit;
  }
  if (lower.starts_with('b')) {
    unit.kind = UnitKind::basic;
  } else if (lower.starts_with('c')) {
    unit.kind = UnitKind::plain;
  } else if (lower.starts_with('d')) {
    unit.kind = UnitKind::dense;
  } else if (!lower.starts_with('r')) {
    refuse_form(text);
  }
  unit.width = take_number(text, lower, lower.front(), "width", max_width);
  unit.count = take_number(text, lower, 'x', "count", max_count);
  if (unit.kind == UnitKind::dense && !lower.empty())
    unit.cap = take_number(text, lower, 'c', "cap", max_width);
  if (!lower.empty()) refuse_form(text);
  return unit;
}

}  // namespace

Architecture parse_architecture(std::string_view text) {
  Architecture architecture;
  for (bool last = false; !last;) {
    const std::size_t hyphen = text.find('-');
    last = hyphen == std::string_view::npos;
    const std::string_view unit = trimmed(text.substr(0, hyphen));
    text.remove_prefix(last ? text.size() : hyphen + 1);
    std::string lower(unit);
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (lower == "f" && last && !architecture.units.empty()) {
      architecture.flatten = true;
    } else if (architecture.units.size() == max_units) {
      throw BadInput(fmt::format("a genome may have at most {} units", max_units));
    } else {
      architecture.units.push_back(parse_unit(unit, lower));
    }
  }
  return architecture;
}

std::string to_string(const Unit& unit) {
  switch (unit.kind) {
    case UnitKind::residual:
      return fmt::format("R{}x{}", unit.width, unit.count);
    case UnitKind::basic:
      return fmt::format("B{}x{}", unit.width, unit.count);
    case UnitKind::dense:
      return fmt::format("D{}x{}", unit.width, unit.count) +
             (unit.cap > 0 ? fmt::format("c{}", unit.cap) : "");
    case UnitKind::max_pool:
      return "Pmax";
    case UnitKind::average_pool:
      return "Pavg";
    case UnitKind::plain:
      return fmt::format("C{}x{}", unit.width, unit.count);
    case UnitKind::stem:
      return fmt::format("S{}", unit.width);
  }
  return {};
}

std::string to_string(const Architecture& architecture) {
  std::string text;
  for (const Unit& unit : architecture.units) text += (text.empty() ? "" : "-") + to_string(unit);
  return architecture.flatten ? text + "-F" : text;
}

ImageShape in_patches(ImageShape image, int patch) {
  return {image.channels * patch * patch, image.height / patch, image.width / patch};
}

int max_pools(ImageShape image) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(std::min(image.height, image.width)))) - 1;
}

void validate(const Architecture& architecture, ImageShape image) {
  if (architecture.units.empty()) throw BadInput("a genome needs at least one unit");
  const std::span body =
      std::span(architecture.units).subspan(architecture.units.front().kind == UnitKind::stem ? 1 : 0);
  if (std::ranges::count(body, UnitKind::stem, &Unit::kind) > 0)
    throw BadInput(fmt::format("genome {} has an S unit that is not its first", to_string(architecture)));
  if (body.empty() || body.front().is_pool()) {
    throw BadInput(fmt::format("genome {} {}; start it with an R, B, C or D unit", to_string(architecture),
                               body.empty() ? "has no convolution" : "starts with a pooling unit"));
  }
  const int most_pools = max_pools(in_patches(image, architecture.patch()));
  if (most_pools < 0) {
    throw BadInput(fmt::format("genome {} has patches larger than the {}x{} images", to_string(architecture),
                               image.height, image.width));
  }
  const auto pools = std::ranges::count_if(architecture.units, &Unit::is_pool);
  if (pools > most_pools) {
    throw BadInput(fmt::format("genome {} has {} pooling units, but {}x{} images allow at most {}",
                               to_string(architecture), pools, image.height, image.width, most_pools));
  }
}

}  // namespace brood
