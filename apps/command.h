// A subcommand, declared as plain data. Each has a file in commands/ and a line in CMakeLists.txt.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ga/settings/values.h"

namespace brood {

struct Option {
  std::string name;  ///< --out, DATA for a positional argument, or INPUT... for one or more
  /// Such as DIR, or DIR... if it may be given more than once. Empty for a positional argument, and for a
  /// flag that takes no value.
  std::string value_name;
  std::string help;
  bool required = false;
  std::string default_value;
};

/// The options that were given or have a default, by name.
struct Arguments {
  std::map<std::string, std::string> values;
  std::map<std::string, std::vector<std::string>> lists;  ///< by name, without its dots

  bool has(const std::string& name) const { return values.contains(name); }
  const std::string& text(const std::string& name) const { return values.at(name); }
  const std::vector<std::string>& list(const std::string& name) const { return lists.at(name); }

  /// parser(text, limits...), with the option's name in any error.
  template <class Parser, class... Limits>
  auto parse(const std::string& name, Parser parser, Limits... limits) const {
    return at_place(name, [&] { return parser(text(name), limits...); });
  }
};

struct Command {
  std::string name;  ///< two words for a command in a group: "bench population"
  std::string summary;
  std::string example;
  std::vector<Option> options;  ///< --json is added to every command
  /// Throws BadInput for exit status 2, and anything else for 1.
  void (*run)(const Arguments& arguments);
};

std::vector<Command> all_commands();

}  // namespace brood
