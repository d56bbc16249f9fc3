// What a run has stored about its data.
#pragma once

#include <string>
#include <vector>

#include "apps/report/parts/page.h"
#include "ga/store/run_store.h"

namespace brood::report {

/// By label.
std::vector<std::string> stored_classes(RunStore& store);

/// The audit of a set of images: what it found, and the sizes of the classes.
Card audit_card(RunStore& store);

}  // namespace brood::report
