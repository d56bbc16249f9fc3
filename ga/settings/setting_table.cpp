#include "ga/settings/setting_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ga/settings/suggestion.h"
#include "ga/settings/values.h"

namespace brood {

std::string_view Setting::value_in(std::size_t preset) const {
  while (preset > 0 && presets.at(preset).empty()) --preset;
  return presets.at(preset);
}

std::span<const std::string_view> SettingList::preset_names() const {
  const PresetValues& names = settings_.front().presets;
  return {names.begin(), std::ranges::find(names, "")};
}

std::size_t SettingList::row_of(std::string_view name) const {
  const auto found = std::ranges::find(settings_, name, &Setting::name);
  if (found != settings_.end()) return found - settings_.begin();
  name = name.substr(0, 60);
  std::vector<std::string> names(settings_.size());
  std::ranges::transform(settings_, names.begin(), &Setting::name);
  throw BadInput(fmt::format(
      "unknown setting '{}'; {}", name,
      suggestion(name, names).value_or(fmt::format("`brood {} --help` lists the settings", command_))));
}

std::size_t SettingList::preset_of(std::string_view name) const {
  const std::span names = preset_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw BadInput(fmt::format("preset: expected {}, not '{:.60}'", fmt::join(names, " or "), name));
  return found - names.begin();
}

void SettingList::check(std::string_view name, std::string_view text) const {
  const std::size_t row = row_of(name);
  if (row == 0) preset_of(text);
  at_place(name, [&] { try_out_(row, text); });
}

SettingValues SettingList::with_preset(SettingValues given, std::string_view default_preset) const {
  const std::size_t preset = preset_of(given.try_emplace("preset", default_preset).first->second);
  for (const Setting& setting : settings_)
    given.try_emplace(std::string(setting.name), setting.value_in(preset));
  return given;
}

void SettingList::read_all(const SettingValues& values, const Read& read) const {
  for (const auto& [name, text] : values) row_of(name);
  for (std::size_t row = 0; row < settings_.size(); ++row) {
    const std::string_view name = settings_[row].name;
    const auto value = values.find(std::string(name));
    if (value == values.end()) throw BadInput(fmt::format("setting '{}' has no value", name));
    at_place(name, [&] { read(row, value->second); });
  }
}

}  // namespace brood
