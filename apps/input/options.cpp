#include "apps/input/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "apps/input/genome_list.h"
#include "apps/input/settings_file.h"

namespace brood {
namespace {

std::string flag_of(const Setting& setting) { return fmt::format("--{}", setting.name); }

std::string help_of(const Setting& setting, std::span<const std::string_view> preset_names) {
  if (setting.name == "preset") return std::string(setting.help);
  if (std::ranges::all_of(std::span(setting.presets).subspan(1), &std::string_view::empty))
    return fmt::format("{} [{}]", setting.help, setting.value_in(0));
  std::vector<std::string> values;
  for (std::size_t preset = 0; preset < preset_names.size(); ++preset) {
    values.push_back(fmt::format("{}: {}", preset_names[preset], setting.value_in(preset)));
  }
  return fmt::format("{}\n[{}]", setting.help, fmt::join(values, "; "));
}

}  // namespace

Option data_option() {
  return {"DATA", "", "a folder or archive of class folders, CIFAR or IDX files; or a .npz file", true};
}
Option searchable_data_option() {
  Option option = data_option();
  option.help += "; or a replay table";
  return option;
}
Option out_option() { return {"--out", "DIR", "the folder for the run; it must not hold one already", true}; }
Option genomes_option() { return {"--genomes", "FILE", "a genome on each line; - for standard input", true}; }
Option device_option() {
  return {"--device", "NAME", "auto, cpu, cuda, or a list such as cuda:0,1", false, "auto"};
}
Option one_device_option() { return {"--device", "NAME", "auto, cpu, cuda or cuda:N", false, "auto"}; }
Option lanes_option() {
  return {"--lanes", "N", "networks in training at once on each device [the device's choice]"};
}
Option input_option() {
  return {"--input", "CxHxW", "channels, height and width of an image", false, "3x32x32"};
}
Option classes_option() { return {"--classes", "N", "the number of classes", false, "10"}; }

std::vector<Option> with_settings(std::vector<Option> options, std::initializer_list<Topic> topics,
                                  const SettingList& list) {
  options.push_back(
      {"--config", "FILE", "a TOML file with any of the settings below; flags override it [none]"});
  for (const Setting& setting : list.settings()) {
    if (std::ranges::find(topics, setting.topic) == topics.end()) continue;
    options.push_back(
        {flag_of(setting), std::string(setting.value_name), help_of(setting, list.preset_names())});
  }
  return options;
}

SettingValues settings_from_file(const Arguments& arguments, const SettingList& list) {
  return arguments.has("--config") ? read_settings_file(arguments.text("--config"), list) : SettingValues{};
}

SettingValues settings_from_flags(const Arguments& arguments, const SettingList& list) {
  SettingValues values;
  for (const Setting& setting : list.settings()) {
    if (!arguments.has(flag_of(setting))) continue;
    const std::string& text = arguments.text(flag_of(setting));
    list.check(setting.name, text);
    values.emplace(setting.name, text);
  }
  return values;
}

SettingValues given_settings(const Arguments& arguments, const SettingList& list) {
  SettingValues values = settings_from_flags(arguments, list);
  values.merge(settings_from_file(arguments, list));
  return values;
}

SettingValues given_search_settings(Arguments arguments) {
  const auto founders = arguments.values.find("--start-from");
  // No genome has a dot or a slash in it.
  if (founders != arguments.values.end() &&
      (founders->second == "-" || founders->second.find_first_of("./") != std::string::npos ||
       std::filesystem::exists(founders->second))) {
    founders->second = fmt::to_string(fmt::join(read_genome_list(founders->second), ","));
  }
  return given_settings(arguments);
}

int given_lanes(const Arguments& arguments) {
  return arguments.has("--lanes") ? arguments.parse("--lanes", parse_int, 1, max_lanes) : 0;
}

int given_classes(const Arguments& arguments) { return arguments.parse("--classes", parse_int, 2, 100'000); }

int given_batch(const Arguments& arguments) { return arguments.parse("--batch", parse_int, 2, max_batch); }

Hardware given_hardware(const Arguments& arguments) {
  return open_hardware(arguments.text("--device"), given_lanes(arguments));
}

}  // namespace brood
