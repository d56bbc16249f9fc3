// The variants of a comparison, from the words that name them: see docs/compare.md.
#pragma once

#include <string>
#include <vector>

#include "ga/settings/setting_table.h"

namespace brood {

struct Variation {
  std::vector<std::string> varied;  ///< each OPTION=A,B or, for values that have commas, OPTION=A;B
  std::vector<std::string> named;   ///< each NAME: OPTION=A OPTION=B, where the name may be left out
};

struct Variant {
  std::string name;   ///< unique; if one option alone varies, just its value
  std::string label;  ///< for a sentence
  SettingValues changes;
};

/// Every combination of a named variant and a value of each varied option. Throws BadInput unless there are
/// from 2 to 32, and `list` takes each value.
std::vector<Variant> variants_of(const Variation& variation, const SettingList& list);

}  // namespace brood
