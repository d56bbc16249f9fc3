#pragma once

#include <string_view>

namespace brood::report {

/// The text of style.css.
std::string_view style_sheet();

}  // namespace brood::report
