// Numbers, names and commands as a person reads them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/wording.h"

namespace brood::report {

/// 92.71%
std::string percent(double share, int decimals = 2);
/// Three significant digits: 0.0312, 75.8k, 1.2M.
std::string compact(double number);
/// 0.25 s, 45 s, 3 min 20 s, 2 h 5 min.
std::string elapsed_text(double seconds);
/// At most `letters` code points of UTF-8, with an ellipsis in place of the middle.
std::string shortened(std::string_view text, std::size_t letters);
/// A line that a POSIX shell splits into exactly these words.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace brood::report
