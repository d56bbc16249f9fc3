#include "apps/input/settings_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>

#include "apps/input/text_file.h"
#include "ga/settings/values.h"

namespace brood {
namespace {

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return std::string(trimmed(text->get()));
  if (const auto* integer = node.as_integer()) return fmt::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::to_string(real->get());
  if (const auto* truth = node.as_boolean()) return fmt::to_string(truth->get());
  throw BadInput(
      "expected text, a number, true or false; settings stand at the top level, outside any [table]");
}

/// The value as it would follow its flag.
std::string value_text(const toml::node& node) {
  if (!node.is_array()) return scalar_text(node);
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(scalar_text(item));
  return fmt::format("{}", fmt::join(items, ","));
}

toml::table parse_toml(const std::string& path) {
  // toml++ limits the nesting of values but not of dotted keys, which it frees by recursion.
  constexpr int most_dots = 5'000;
  const std::string text = read_text_file(path);
  if (std::ranges::count(text, '.') > most_dots)
    throw BadInput(fmt::format("{}: it has more dots than the limit of {}", path, most_dots));
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw BadInput(fmt::format("{} line {}: {}. Write each setting as key = value, with text in quotes", path,
                               error.source().begin.line, error.description()));
  }
}

}  // namespace

SettingValues read_settings_file(const std::string& path, const SettingList& list) {
  const toml::table table = parse_toml(path);
  SettingValues values;
  for (const auto& entry : table) {
    std::string name(entry.first.str());
    std::ranges::replace(name, '_', '-');
    at_place(fmt::format("{} line {}", path, entry.first.source().begin.line), [&] {
      const std::string text = at_place(name, [&] { return value_text(entry.second); });
      list.check(name, text);
      if (!values.emplace(name, text).second) throw BadInput(fmt::format("{} is set twice", name));
    });
  }
  return values;
}

}  // namespace brood
