// A network's structure, and its text form: R64x3-Pmax-D12x6c128-Pavg-B128x2.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace brood {

struct ImageShape {
  int channels = 0;
  int height = 0;
  int width = 0;

  auto operator<=>(const ImageShape&) const = default;
  std::int64_t values() const { return std::int64_t{channels} * height * width; }
};

inline constexpr int max_patch = 16;

enum class UnitKind : std::uint8_t { residual, basic, dense, max_pool, average_pool, plain, stem };

struct Unit {
  UnitKind kind = UnitKind::residual;
  int width = 0;  ///< output channels, a dense unit's growth, or the side of a stem's patches
  int count = 0;  ///< blocks or layers
  int cap = 0;    ///< a dense unit's widest input; 0 for no limit

  auto operator<=>(const Unit&) const = default;
  bool is_pool() const { return kind == UnitKind::max_pool || kind == UnitKind::average_pool; }
};

struct Architecture {
  std::vector<Unit> units;
  bool flatten = false;  ///< the classifier reads every pixel, not their mean

  auto operator<=>(const Architecture&) const = default;
  /// The side of the squares of pixels that a leading stem turns into channels; 1 without a stem.
  int patch() const {
    return !units.empty() && units.front().kind == UnitKind::stem ? units.front().width : 1;
  }
};

/// Throws BadInput, naming the unit at fault.
Architecture parse_architecture(std::string_view text);
std::string to_string(const Unit& unit);
std::string to_string(const Architecture& architecture);

/// The image as a stem leaves it.
ImageShape in_patches(ImageShape image, int patch);

/// How many pooling units fit before a side is 1.
int max_pools(ImageShape image);

/// Throws BadInput if the architecture has no convolution before its first pool, has a stem that is not
/// first, or shrinks a side to nothing.
void validate(const Architecture& architecture, ImageShape image);

}  // namespace brood
