// Numbers, names and commands as a person reads them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace brood::report {

/// 92.71%
std::string percent(double share, int decimals = 2);
/// 75,786
std::string grouped(std::int64_t count);
/// "1 image", "2,000 images". The plural is the noun and an s, unless it is given.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});
/// Three significant digits: 0.0312, 75.8k, 1.2M.
std::string compact(double number);
/// 0.25 s, 45 s, 3 min 20 s, 2 h 5 min.
std::string elapsed_text(double seconds);
/// At most `letters` code points of UTF-8, with an ellipsis in place of the middle.
std::string shortened(std::string_view text, std::size_t letters);
/// A line that a POSIX shell splits into exactly these words.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace brood::report
