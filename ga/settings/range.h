#pragma once

#include <cstdint>

namespace brood {

struct Range {
  int least = 0;
  int most = 0;

  bool contains(std::int64_t value) const { return least <= value && value <= most; }
};

}  // namespace brood
