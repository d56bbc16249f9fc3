#include "ga/svm/settings.h"

#include <fmt/format.h>

#include <cmath>

#include "ga/settings/values.h"

namespace brood {
namespace {

using Text = std::string_view;
using Target = SvmSettings;

std::vector<std::string> parse_columns(Text text) {
  if (text == "none") return {};
  const std::vector<Text> names = split_text(text, ",");
  return {names.begin(), names.end()};
}

Interval parse_interval(Text text) {
  std::string commas(text);
  if (const std::size_t dots = commas.find(".."); dots != std::string::npos) commas.replace(dots, 2, ",");
  const std::vector<Text> ends = split_text(commas, ",");
  const Interval range{parse_real(ends.front(), 1e-12, 1e12), parse_real(ends.back(), 1e-12, 1e12)};
  if (ends.size() > 2 || range.least > range.most)
    throw BadInput(fmt::format("expected a range LOW..HIGH, not '{:.60}'", text));
  return range;
}

std::optional<bool> parse_auto(Text text, Text when_true, Text when_false) {
  const int choice = parse_choice(text, {"auto", when_true, when_false});
  return choice == 0 ? std::nullopt : std::optional(choice == 1);
}

ClassWeights parse_weights(Text text) {
  ClassWeights weights{.balanced = text == "balanced"};
  if (text == "none" || weights.balanced) return weights;
  for (const Text pair : split_text(text, ",")) {
    const std::size_t sign = pair.rfind('=');
    if (sign == Text::npos)
      throw BadInput(fmt::format("expected none, balanced or CLASS=WEIGHT, not '{:.60}'", pair));
    weights.named.emplace_back(trimmed(pair.substr(0, sign)),
                               parse_real(trimmed(pair.substr(sign + 1)), 1e-6, 1e6));
  }
  return weights;
}

void read_grid(Target& target, Text text) {
  const Evolution& evolution = target.evolution;
  if (text == "auto") {
    target.grid_costs = static_cast<int>(std::sqrt(1.0 * evolution.population * evolution.generations));
    target.grid_gammas = evolution.population * evolution.generations / target.grid_costs;
    return;
  }
  const std::vector<Text> sides = split_text(text, "xX");
  if (sides.size() != 2)
    throw BadInput(fmt::format("expected auto or two counts such as 11x10, not '{:.60}'", text));
  target.grid_costs = parse_int(sides[0], 1, 300);
  target.grid_gammas = parse_int(sides[1], 1, 300);
}

void read_algorithm(Target& target, Text text) {
  target.algorithm = static_cast<SvmAlgorithm>(parse_choice(text, {"ga", "random", "grid"}));
  target.evolution.breed = target.algorithm == SvmAlgorithm::ga;
  if (target.algorithm != SvmAlgorithm::ga) target.genes.rate_gene = false;
  if (target.algorithm == SvmAlgorithm::grid) target.genes.bits = 16;  // so that its steps are even
}

void read_elitism(Target& target, Text text) {
  target.evolution.survival = Survival::generational;
  target.evolution.elites =
      text == "true" || text == "false" ? static_cast<int>(parse_bool(text)) : parse_int(text, 0, 1000);
}

// A row may rely on those above it.
// clang-format off
constexpr SettingRow<Target> rows[] = {
    {"preset", Topic::general, "NAME", "default, thorough or paper [default]", {"default", "thorough", "paper"},
     [](Target&, Text) {}},
    {"seed", Topic::general, "N", "decides the split, the folds and the search", {"1"},
     [](Target& to, Text text) { to.evolution.seed = to.seed = parse_seed(text); }},

    {"label", Topic::general, "COLUMN", "the column of classes: its name, or its number from 1", {"auto"},
     [](Target& to, Text text) { if (text != "auto") to.reading.names = {to.label = text}; }},
    {"header", Topic::general, "CHOICE", "whether the table has one: auto, true or false", {"auto"},
     [](Target& to, Text text) { to.reading.header = parse_auto(text, "true", "false"); }},
    {"decimal", Topic::general, "MARK", "auto, point or comma", {"auto"},
     [](Target& to, Text text) { to.reading.decimal_comma = parse_auto(text, "comma", "point"); }},
    {"ignore", Topic::general, "COLUMNS", "columns to leave out, with commas between", {"none"},
     [](Target& to, Text text) { to.encoding.ignored = parse_columns(text); }},
    {"numeric", Topic::general, "COLUMNS", "columns to take as numbers, even if they look like identifiers", {"none"},
     [](Target& to, Text text) { to.encoding.numeric = parse_columns(text); }},
    {"categorical", Topic::general, "COLUMNS", "columns to take as categories, even if they hold numbers", {"none"},
     [](Target& to, Text text) { to.encoding.categorical = parse_columns(text); }},
    {"standardise", Topic::general, "BOOL", "give each numeric column mean 0 and variance 1", {"true"},
     [](Target& to, Text text) { to.encoding.standardise = parse_bool(text); }},

    {"kernel", Topic::space, "NAME", "radial, polynomial or mixed", {"radial", "mixed"},
     [](Target& to, Text text) {
       to.genes.kernel = static_cast<KernelFamily>(parse_choice(text, {"radial", "polynomial", "mixed"}));
     }},
    {"c-range", Topic::space, "LOW..HIGH", "of C", {"0.1..1000", "0.03..30000", "0.0001..1000"},
     [](Target& to, Text text) { to.genes.cost = parse_interval(text); }},
    {"gamma-range", Topic::space, "LOW..HIGH", "of gamma; see --relative", {"0.01..100", "0.001..100", "0.01..1000"},
     [](Target& to, Text text) { to.genes.gamma = parse_interval(text); }},
    {"relative", Topic::space, "BOOL",
     "divide gamma and u.v by the features' total variance, which is their number if all are numeric",
     {"true", "", "false"}, [](Target& to, Text text) { to.genes.relative = parse_bool(text); }},
    {"scale", Topic::space, "NAME", "of the genes for C and gamma: logarithmic or linear", {"logarithmic", "", "linear"},
     [](Target& to, Text text) { to.genes.logarithmic = parse_choice(text, {"logarithmic", "linear"}) == 0; }},
    {"gene-bits", Topic::space, "N", "of the genes for C, gamma and p", {"5", "6", "16"},
     [](Target& to, Text text) { to.genes.bits = parse_int(text, 2, 16); }},
    {"gray-code", Topic::space, "BOOL", "let neighbouring values differ in one bit", {"true", "", "false"},
     [](Target& to, Text text) { to.genes.gray = parse_bool(text); }},
    {"feature-genes", Topic::space, "BOOL", "a gene for each column that switches it on or off", {"false"},
     [](Target& to, Text text) { to.genes.feature_genes = parse_bool(text); }},

    {"population", Topic::evolution, "N", "individuals in a generation", {"12", "20"},
     [](Target& to, Text text) { to.evolution.population = parse_int(text, 2, 10'000); }},
    {"generations", Topic::evolution, "N", "with the initial population as the first", {"5", "20"},
     [](Target& to, Text text) { to.evolution.generations = parse_int(text, 1, 100'000); }},
    {"tournament", Topic::evolution, "K", "individuals in each tournament for a parent", {"3", "", "2"},
     [](Target& to, Text text) { to.evolution.tournament_size = parse_int(text, 1, 10'000); }},
    {"elitism", Topic::evolution, "N", "how many of the best live on into the next generation; true is 1", {"2", "", "1"},
     read_elitism},
    {"crossover", Topic::evolution, "NAME", "one-point, two-point, uniform or diagonal", {"uniform", "", "one-point"},
     [](Target& to, Text text) {
       to.operators.crossover = static_cast<Crossover>(parse_choice(text, {"one-point", "two-point", "uniform", "diagonal"}));
     }},
    {"crossover-probability", Topic::evolution, "P", "of each mating; feedback starts here", {"0.95"},
     [](Target& to, Text text) { to.operators.crossover_rate = parse_real(text, 0, 1); }},
    {"mutation", Topic::evolution, "NAME", "fixed, dynamic, self-adaptive or feedback", {"fixed"},
     [](Target& to, Text text) {
       to.operators.scheme = static_cast<MutationScheme>(parse_choice(text, {"fixed", "dynamic", "self-adaptive", "feedback"}));
       to.genes.rate_gene = to.operators.scheme == MutationScheme::self_adaptive;
     }},
    {"mutation-rate", Topic::evolution, "P", "of flipping each bit, when fixed; feedback starts here", {"0.05"},
     [](Target& to, Text text) { to.operators.mutation_rate = parse_real(text, 0, 1); }},
    {"dynamic-generations", Topic::evolution, "N", "the dynamic rate is lowest from this many generations on; 0 for all",
     {"0"}, [](Target& to, Text text) {
       const int generations = parse_int(text, 0, 100'000);
       to.operators.dynamic_steps = (generations > 0 ? generations : to.evolution.generations) - 1;
     }},
    {"redraw-repeats", Topic::evolution, "BOOL", "breed again in place of a genome that was seen before", {"true", "", "false"},
     [](Target& to, Text text) { to.evolution.redraw_repeats = parse_bool(text); }},
    {"algorithm", Topic::evolution, "NAME", "ga, or as a baseline random or grid", {"ga"}, read_algorithm},
    {"grid", Topic::evolution, "CxG", "the grid's values of C and gamma; auto fits population x generations", {"auto"},
     read_grid},

    {"folds", Topic::evaluation, "N", "of the cross-validation", {"10"},
     [](Target& to, Text text) { to.folds = parse_int(text, 2, 1000); }},
    {"search-rows", Topic::evaluation, "N", "search on a sample of about this many rows, and train the winner on all; 0 for no limit",
     {"10000", "0"}, [](Target& to, Text text) { to.search_rows = text == "0" ? 0 : parse_int(text, 100, 200'000'000); }},
    {"fitness", Topic::evaluation, "NAME", "accuracy or balanced-accuracy", {"accuracy"},
     [](Target& to, Text text) { to.balanced_fitness = parse_choice(text, {"accuracy", "balanced-accuracy"}) == 1; }},
    {"class-weights", Topic::evaluation, "WEIGHTS", "factors on C: none, balanced, or a list such as yes=5,no=1", {"none"},
     [](Target& to, Text text) { to.weights = parse_weights(text); }},
    {"tolerance", Topic::evaluation, "E", "at which a solve has converged, as LIBSVM's -e", {"0.001"},
     [](Target& to, Text text) { to.solver.tolerance = parse_real(text, 1e-9, 1); }},
    {"iteration-cap", Topic::evaluation, "N", "of each solve; 0 for 100 a row and at least 300,000", {"0"},
     [](Target& to, Text text) { to.solver.iteration_cap = parse_count(text, 0, 1'000'000'000'000); }},
    {"memory", Topic::evaluation, "BYTES", "for the solver, such as 2G; 0 for half of what is free, or 40% on a CPU", {"0"},
     [](Target& to, Text text) { to.solver.memory_bytes = parse_count(text, 0, 1'000'000'000'000'000); }},

    {"holdout", Topic::final_training, "SHARE", "of the rows, kept from the search for an honest estimate; 0 for none", {"0.2"},
     [](Target& to, Text text) { to.holdout = parse_real(text, 0, 0.9); }},
    {"outer-folds", Topic::final_training, "N", "estimate by this many more searches instead, each without one fold; 0 for none",
     {"0"}, [](Target& to, Text text) { to.outer_folds = text == "0" ? 0 : parse_int(text, 2, 100); }},
    {"refit", Topic::final_training, "BOOL", "after the estimate, train the saved model on the held-out rows too", {"true"},
     [](Target& to, Text text) { to.refit = parse_bool(text); }},
};
// clang-format on

}  // namespace

const SettingTable<SvmSettings>& svm_settings() {
  static const SettingTable<SvmSettings> table("svm", rows);
  return table;
}

SettingValues resolve_svm_settings(SettingValues given) {
  return svm_settings().with_preset(std::move(given), "default");
}

}  // namespace brood
