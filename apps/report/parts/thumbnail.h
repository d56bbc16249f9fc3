#pragma once

#include <cstdint>
#include <span>

#include "apps/report/parts/markup.h"
#include "engine/architecture.h"

namespace brood::report {

/// An <img> that holds these HWC pixels as a PNG, shrunk if they are many. It shows the first three channels
/// as RGB, or the first as grey if there are fewer.
Markup thumbnail(std::span<const std::uint8_t> pixels, ImageShape shape, std::string_view description);

}  // namespace brood::report
