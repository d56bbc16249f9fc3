#include "ga/compare/variants.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ga/settings/values.h"

namespace brood {
namespace {

using Text = std::string_view;

constexpr std::size_t max_variants = 32;

std::pair<std::string, Text> option_and_value(Text text, Text form) {
  const std::size_t sign = text.find('=');
  if (sign == Text::npos || text.find('\n') != Text::npos)
    throw BadInput(fmt::format("expected {}, not '{:.60}'", form, text));
  const Text option = trimmed(text.substr(0, sign));
  return {std::string(option.substr(option.starts_with("--") ? 2 : 0)), trimmed(text.substr(sign + 1))};
}

void add_change(Variant& variant, const std::string& option, const std::string& value) {
  if (!variant.changes.emplace(option, value).second)
    throw BadInput(fmt::format("{} is set twice in one variant", option));
}

std::vector<Variant> values_of(Text text, const SettingList& list) {
  const auto [option, values] = option_and_value(text, "OPTION=A,B");
  std::vector<Variant> variants;
  for (const Text value : split_text(values, values.find(';') == Text::npos ? "," : ";")) {
    list.check(option, value);
    variants.push_back(
        {std::string(value), fmt::format("{}={}", option, value), {{option, std::string(value)}}});
  }
  return variants;
}

Variant named_variant(Text text, const SettingList& list) {
  constexpr Text form = "NAME: OPTION=A OPTION=B";
  const std::size_t colon = text.substr(0, text.find('=')).find(':');
  const std::string name(trimmed(text.substr(0, colon)));
  if (name.empty() || text.find('\n') != Text::npos)
    throw BadInput(fmt::format("expected {}, not '{:.60}'", form, text));
  Variant variant{name, name};
  for (const Text change : split_text(colon == Text::npos ? text : text.substr(colon + 1), " \t")) {
    if (change.empty()) continue;
    const auto [option, value] = option_and_value(change, form);
    list.check(option, value);
    add_change(variant, option, std::string(value));
  }
  return variant;
}

std::vector<Variant> combined(const std::vector<Variant>& firsts, const std::vector<Variant>& seconds) {
  if (std::max<std::size_t>(firsts.size(), 1) * seconds.size() > max_variants)
    throw BadInput(fmt::format("that makes more than {} variants; compare fewer at once", max_variants));
  if (firsts.empty()) return seconds;
  std::vector<Variant> all;
  for (const Variant& first : firsts) {
    for (const Variant& second : seconds) {
      Variant& both = all.emplace_back(first);
      both.name = both.label = first.label + " " + second.label;
      for (const auto& [option, value] : second.changes) add_change(both, option, value);
    }
  }
  return all;
}

void number_repeats(std::vector<Variant>& variants) {
  std::set<std::string> taken;
  for (Variant& variant : variants) {
    std::string suffix;
    for (int number = 2; !taken.insert(variant.name + suffix).second; ++number)
      suffix = fmt::format(" ({})", number);
    variant.name += suffix;
    variant.label += suffix;
  }
}

}  // namespace

std::vector<Variant> variants_of(const Variation& variation, const SettingList& list) {
  std::vector<Variant> named(variation.named.size());
  std::ranges::transform(variation.named, named.begin(), [&](const std::string& text) {
    return at_place("--variant", [&] { return named_variant(text, list); });
  });
  std::vector<Variant> variants = combined({}, named);
  for (const std::string& text : variation.varied)
    variants = combined(variants, at_place("--vary", [&] { return values_of(text, list); }));
  if (variants.size() < 2)
    throw BadInput("a comparison needs two variants or more; give --vary OPTION=A,B, or --variant twice");
  number_repeats(variants);
  return variants;
}

}  // namespace brood
