#include "apps/report/parts/markup.h"

namespace brood::report {

std::string escaped(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  std::string code;
  for (const char letter : text) {
    if (special.find(letter) == std::string_view::npos) {
      code += letter;
    } else {
      code += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return code;
}

}  // namespace brood::report
