#include "ga/hardware.h"

#include <fmt/format.h>

#include "engine/device_choice.h"
#include "ga/settings/values.h"

namespace brood {

Hardware open_hardware(std::string_view names, int lanes) {
  Hardware hardware{.lanes = lanes};
  for (const std::string_view name : split_text(names, ",")) {
    const bool bare_number =
        !hardware.devices.empty() && names.starts_with("cuda:") && !name.starts_with("cuda");
    hardware.devices.push_back(open_device(fmt::format("{}{}", bare_number ? "cuda:" : "", name)));
    const std::string first = hardware.first().info().name;
    const std::string last = hardware.devices.back()->info().name;
    if (first != last)
      throw BadInput(fmt::format("device {}: {} and {} differ; list one model only", names, first, last));
  }
  return hardware;
}

std::string share_rules(const Hardware& hardware, std::string rules) {
  if (rules.empty()) rules = hardware.first().rules();
  if (!rules.empty()) {
    for (const auto& device : hardware.devices) device->adopt_rules(rules);
  }
  return rules;
}

}  // namespace brood
