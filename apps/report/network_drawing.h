#pragma once

#include <string>

#include "apps/report/parts/page.h"
#include "engine/architecture.h"

namespace brood::report {

/// The units as coloured labels. Given a parent, it marks the stretch that differs from it.
Markup genome_labels(const std::string& genome, const std::string& parent = {});

/// The tensor that each unit puts out, drawn as a block.
Card network_card(std::string title, const std::string& genome, ImageShape image, int classes);

}  // namespace brood::report
