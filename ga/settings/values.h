// The text forms of option values. Each parser throws BadInput, saying what it expected.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "engine/architecture.h"
#include "engine/text.h"
#include "ga/settings/range.h"
#include "kernels/errors.h"

namespace brood {

/// The trimmed parts between any of the separators, empty ones included.
std::vector<std::string_view> split_text(std::string_view text, std::string_view separators);

/// A whole number, which may be written as 1500000, 1.5e6 or 1.5M (also k, G, T and P).
std::int64_t parse_count(std::string_view text, std::int64_t least, std::int64_t most);
int parse_int(std::string_view text, int least, int most);
std::uint64_t parse_seed(std::string_view text);
double parse_real(std::string_view text, double least, double most);
/// In seconds, from 90s, 10m, 1h30m or 2.5ms; min, sec and hr serve too. Only 0 needs no unit.
double parse_duration(std::string_view text);
bool parse_bool(std::string_view text);
/// The index of the name.
int parse_choice(std::string_view text, std::initializer_list<std::string_view> names);
/// 3..8, or one number for both ends.
Range parse_range(std::string_view text, int least, int most);
/// Units separated by commas, in which a number may be a range or a choice: B16/32x1..3,D12x4c64,Pmax.
std::vector<Unit> parse_units(std::string_view text);
/// Channels, height and width: 3x32x32.
ImageShape parse_image_shape(std::string_view text);

/// Calls `parse`, and puts `place` before the message of any BadInput that it throws.
template <class Parse>
auto at_place(std::string_view place, Parse parse) {
  try {
    return parse();
  } catch (const BadInput& error) {
    throw BadInput(std::string(place) + ": " + error.what());
  }
}

}  // namespace brood
