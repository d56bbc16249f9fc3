#pragma once

#include <string>
#include <vector>

#include "apps/report/parts/page.h"
#include "ga/store/final_result.h"

namespace brood::report {

/// The confusion matrix of `cells`, which count `noun`, such as "test image". Of many classes it shows those
/// that are confused most.
Card confusion_card(const std::vector<std::string>& classes, const std::vector<Confusion>& cells,
                    std::string_view noun);

}  // namespace brood::report
