#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "engine/architecture.h"

namespace brood {

struct NetworkCost {
  std::int64_t parameters = 0;
  std::int64_t flops = 0;  ///< forward, per image

  auto operator<=>(const NetworkCost&) const = default;
};

/// The costs that `compile` counts, for many networks: each unit is compiled once for each shape of input.
/// One thread at a time may use it.
class NetworkCosts {
 public:
  NetworkCosts(ImageShape image, int classes) : image_(image), classes_(classes) {}

  /// The architecture must be valid. Past any limit if one of its units is too large to index.
  NetworkCost of(const Architecture& architecture);

 private:
  struct Part {
    NetworkCost cost;
    ImageShape output;
  };

  const Part& unit_part(const Unit& unit, ImageShape input);
  const Part& head_part(bool flatten, ImageShape input);
  /// The head's is the last.
  Part compiled_part(const Architecture& network, ImageShape image, std::size_t index) const;

  ImageShape image_;
  int classes_;
  std::map<std::pair<Unit, ImageShape>, Part> units_;
  std::map<std::pair<bool, ImageShape>, Part> heads_;
};

/// `NetworkCosts::of`, for one network.
NetworkCost network_cost(const Architecture& architecture, ImageShape image, int classes);

}  // namespace brood
