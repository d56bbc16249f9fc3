// Turns the command line into a call of one command, and its end into an exit status.
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "apps/command.h"
#include "apps/output/printable.h"
#include "ga/settings/suggestion.h"
#include "ga/version.h"
#include "kernels/errors.h"

namespace brood {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_bad_input = 2;
constexpr int exit_interrupted = 130;

volatile std::sig_atomic_t resumable = 0;

/// A run is safe to kill at any moment, so there is nothing to wait for.
void on_interrupt(int /*signal*/) {
  const std::string_view message = resumable != 0
                                       ? "\nbrood: interrupted; `brood resume DIR` goes on with the run\n"
                                       : "\nbrood: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(exit_interrupted);
}

void add_option(CLI::App& app, const Option& option, Arguments& arguments) {
  const auto store = [&arguments, name = option.name](const std::string& text) {
    arguments.values[name] = text;
  };
  if (option.name.ends_with("...")) {
    const std::string name = option.name.substr(0, option.name.find('.'));
    app.add_option(name, arguments.lists[name], option.help)->type_name("")->required(option.required);
    return;
  }
  if (option.value_name.ends_with("...")) {
    app.add_option(option.name, arguments.lists[option.name], option.help)
        ->type_name(option.value_name.substr(0, option.value_name.size() - 3))
        ->allow_extra_args(false);
    return;
  }
  if (option.name.starts_with("--") && option.value_name.empty()) {
    app.add_flag_callback(
        option.name, [store] { store(""); }, option.help);
    return;
  }
  const std::string help =
      option.help + (option.default_value.empty() ? "" : " [" + option.default_value + "]");
  app.add_option_function<std::string>(option.name, store, help)
      ->type_name(option.value_name)
      ->required(option.required)
      ->multi_option_policy(option.value_name.empty() ? CLI::MultiOptionPolicy::Throw
                                                      : CLI::MultiOptionPolicy::TakeLast);
}

/// Adds examples, one a line, to the end of the help.
void add_examples(CLI::App& app, std::string_view examples) {
  std::string footer = app.get_footer().empty() ? "Examples:" : app.get_footer();
  for (const std::string_view example : split_text(examples, "\n")) footer += fmt::format("\n  {}", example);
  app.footer(footer);
}

CLI::App& group_named(CLI::App& app, const std::string& name) {
  const auto found = app.get_subcommands([&](CLI::App* group) { return group->get_name() == name; });
  if (!found.empty()) return *found.front();
  return *app.add_subcommand(name, fmt::format("A group of commands: see `brood {} --help`", name))
              ->require_subcommand(1);
}

void add_command(CLI::App& app, const Command& command, Arguments& arguments) {
  const std::vector<std::string_view> words = split_text(command.name, " ");
  CLI::App& parent = words.size() == 1 ? app : group_named(app, std::string(words.front()));
  CLI::App& parser = *parent.add_subcommand(std::string(words.back()), command.summary);
  parser.footer("");  // It has inherited its group's.
  add_examples(parser, command.example);
  if (&parent != &app) add_examples(parent, command.example);
  for (const Option& option : command.options) add_option(parser, option, arguments);
  add_option(parser, {"--json", "", "print the result as JSON"}, arguments);
  parser.callback([&] {
    for (const Option& option : command.options) {
      if (!option.default_value.empty()) arguments.values.try_emplace(option.name, option.default_value);
    }
    resumable = command.name == "resume" || (arguments.has("--out") && command.name != "report") ? 1 : 0;
    command.run(arguments);
  });
}

/// Names the first word that no command took, and what it may have stood for.
BadInput unexpected_word(const CLI::App& app) {
  const std::string word = app.remaining(/*recurse=*/true).at(0).substr(0, 60);
  const CLI::App* command = &app;
  std::string path = app.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += " " + command->get_name();
  }
  std::vector<std::string> names;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : command->get_options()) names.push_back(option->get_name());
  } else {
    for (const CLI::App* inner : command->get_subcommands({})) names.push_back(inner->get_name());
  }
  return BadInput(fmt::format("'{}' was not expected; {}", word,
                              suggestion(word, names).value_or(fmt::format("see `{} --help`", path))));
}

int run(int argc, char** argv) {
  CLI::App app(
      "Evolves convolutional networks for labelled images, and support vector machines for tables.\n"
      "`brood SUBCOMMAND --help` lists a command's options, with their defaults in [brackets].",
      "brood");
  app.set_version_flag("--version", fmt::format("brood {}", version()));
  app.require_subcommand(0, 1);
  const std::vector<Command> commands = all_commands();
  Arguments arguments;
  for (const Command& command : commands) add_command(app, command, arguments);
  add_examples(app,
               "brood search photos --out runs/photos\n"
               "brood predict runs/photos new-photo.jpg\n"
               "brood svm table.csv --out runs/table");
  std::vector<const char*> words(argv, argv + argc);
  if (argc > 1 && std::string_view(words[1]) == "help") {
    words.erase(words.begin() + 1);
    words.push_back("--help");
  }
  try {
    app.parse(argc, words.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 && app.remaining_size(/*recurse=*/true) > 0) throw unexpected_word(app);
    return app.exit(error) == 0 ? 0 : exit_bad_input;
  }
  if (!app.get_subcommands().empty()) return 0;
  fmt::print(stderr, "{}", app.help());
  return exit_bad_input;
}

}  // namespace
}  // namespace brood

int main(int argc, char** argv) {
  std::signal(SIGINT, brood::on_interrupt);
  try {
    return brood::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("brood: the host is out of memory\n", stderr);
    return brood::exit_failed;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "brood: %s\n", brood::printable(error.what(), "\n").c_str());
    return dynamic_cast<const brood::BadInput*>(&error) != nullptr ? brood::exit_bad_input
                                                                   : brood::exit_failed;
  }
}
