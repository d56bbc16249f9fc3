#include "ga/network/settings.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "ga/settings/values.h"

namespace brood {
namespace {

using Text = std::string_view;

constexpr int max_images = 2'000'000'000;
constexpr int max_epochs = 100'000;
constexpr int max_population = 10'000;
constexpr int max_padding = 1024;
constexpr int max_cutout = 4096;
constexpr std::int64_t max_work = 9'000'000'000'000'000'000;
constexpr std::int64_t max_cost = 1'000'000'000'000;

float parse_float(Text text, double least, double most) {
  return static_cast<float>(parse_real(text, least, most));
}

void read_image_size(Settings& to, Text text) {
  if (text == "auto") return;
  const std::vector<Text> sides = split_text(text, "xX");
  if (sides.size() > 2)
    throw BadInput("expected auto, one side such as 64, or a height and a width such as 48x64");
  to.loading.size = {parse_int(sides.front(), 1, max_image_side), parse_int(sides.back(), 1, max_image_side)};
}

void read_algorithm(Settings& to, Text text) {
  const int algorithm = parse_choice(text, {"samunet", "ga", "random"});
  to.evolution.breed = text != "random";
  to.evolution.self_adaptive = text == "samunet";
  to.evolution.survival =
      std::array{Survival::semi_complete, Survival::tournament, Survival::best}.at(algorithm);
}

void read_mutation(Settings& to, Text text) {
  parse_choice(text, {"auto", "self-adaptive", "fixed"});
  if (text != "auto") to.evolution.self_adaptive = text == "self-adaptive";
}

void read_survival(Settings& to, Text text) {
  const int rule = parse_choice(text, {"semi-complete", "tournament", "best", "auto"});
  if (text != "auto") to.evolution.survival = static_cast<Survival>(rule);
}

void read_stems(Settings& to, Text text) {
  if (text == "auto") return;
  std::set<int> patches;
  for (const Text patch : split_text(text, ",")) patches.insert(parse_int(patch, 1, max_patch));
  to.space.stems.assign(patches.begin(), patches.end());
}

void read_strategies(Settings& to, Text text) {
  const auto& [add, remove, replace, resize, reshape] = strategy_names;
  std::set<Strategy> chosen;
  for (const Text name : split_text(text, ","))
    chosen.insert(static_cast<Strategy>(parse_choice(name, {add, remove, replace, resize, reshape})));
  to.space.strategies.assign(chosen.begin(), chosen.end());
}

void read_founders(Settings& to, Text text) {
  if (text == "none") return;
  const std::vector<Text> genomes = split_text(text, ",");
  if (genomes.size() > max_population)
    throw BadInput("expected at most " + std::to_string(max_population) + " genomes");
  for (const Text genome : genomes) to.evolution.founders.push_back(to_string(parse_architecture(genome)));
}

void read_max_flops(Settings& to, Text text) {
  if (text == "auto") return;
  constexpr Text suffix = "/pixel";
  to.space.flops_per_pixel = text.ends_with(suffix);
  if (to.space.flops_per_pixel) text.remove_suffix(suffix.size());
  to.space.max_flops = parse_count(text, 0, to.space.flops_per_pixel ? max_cost / 1000 : max_cost);
}

void read_flip(Settings& to, Text text) {
  parse_choice(text, {"auto", "true", "false"});
  if (text != "auto") to.flip = to.recipe.flip = parse_bool(text);
}

// Settings are read in this order. Values: quick, fast, paper.
// clang-format off
constexpr auto table = std::to_array<SettingRow<Settings>>({
  {"preset", Topic::general, "NAME", "quick, fast or paper [quick on a CPU, fast on a GPU]",
   {"quick", "fast", "paper"},
   [](Settings&, Text) {}},
  {"work", Topic::general, "N", "the run's size in FLOPs, which decides each `auto`; a time budget replaces it",
   {"40T", "60P"},
   [](Settings& to, Text text) { to.work = static_cast<double>(parse_count(text, 1, max_work)); }},
  {"seed", Topic::general, "N", "decides the split, the genomes, the weights and the batches",
   {"0"},
   [](Settings& to, Text text) { to.seed = to.evolution.seed = to.split.seed = parse_seed(text); }},

  {"population", Topic::space, "N", "genomes in a generation",
   {"auto", "auto", "20"},
   [](Settings& to, Text text) { if (text != "auto") to.evolution.population = parse_int(text, 1, max_population); }},
  {"units", Topic::space, "LIST", "the units to build from; a number may be a choice (16/32) or a range (1..3)",
   {"auto", "auto", "R64/128/256x3..10,D12x3..10c128,D20x3..10c64,D40x3..5c32,Pmax,Pavg"},
   [](Settings& to, Text text) { if (text != "auto") to.space.units = parse_units(text); }},
  {"stems", Topic::space, "LIST", "the patches of the S units that a genome may start with; 1 stands for none",
   {"auto", "auto", "1"},
   read_stems},
  {"initial-length", Topic::space, "RANGE", "units in a genome that is drawn afresh",
   {"auto", "auto", "6..12"},
   [](Settings& to, Text text) { if (text != "auto") to.space.initial_length = parse_range(text, 1, max_length); }},
  {"length", Topic::space, "RANGE", "units in any genome",
   {"auto", "auto", "1..50"},
   [](Settings& to, Text text) { if (text != "auto") to.space.length = parse_range(text, 1, max_length); }},
  {"pools", Topic::space, "RANGE", "pooling units in any genome; fewer if the images are too small",
   {"auto", "auto", "0..4"},
   [](Settings& to, Text text) { if (text != "auto") to.space.pools = parse_range(text, 0, max_length); }},
  {"head", Topic::space, "NAME", "what the classifier reads: the average over the pixels, or flatten for all of them",
   {"average", "average", "flatten"},
   [](Settings& to, Text text) { to.space.flatten = parse_choice(text, {"average", "flatten"}) == 1; }},
  {"start-from", Topic::space, "GENOMES", "genomes for the first population, separated by commas; the flag also takes a file of them",
   {"none"},
   read_founders},
  {"designs", Topic::space, "N", "how many of brood's five conventional networks join them",
   {"auto", "auto", "0"},
   [](Settings& to, Text text) { if (text != "auto") to.designs = parse_int(text, 0, 5); }},
  {"max-parameters", Topic::space, "N", "the most trainable parameters, such as 500k; 0 for no limit",
   {"0"},
   [](Settings& to, Text text) { to.space.max_parameters = parse_count(text, 0, max_cost); }},
  {"max-flops", Topic::space, "N", "the most forward FLOPs, per image (200M) or per pixel (200k/pixel); 0 for no limit",
   {"auto", "auto", "0"},
   read_max_flops},

  {"search-share", Topic::evolution, "P", "share of the work or the time budget that goes to the search and its race",
   {"0.25", "0.3"},
   [](Settings& to, Text text) { to.search_share = parse_real(text, 0, 0.9); }},
  {"generations", Topic::evolution, "N", "generations, counting the initial population",
   {"auto", "auto", "20"},
   [](Settings& to, Text text) { if (text != "auto") to.evolution.generations = parse_int(text, 1, max_generations); }},
  {"finalists", Topic::evolution, "N", "the fittest genomes, which race with fresh seeds and longer trainings; 0 for no race",
   {"auto", "auto", "0"},
   [](Settings& to, Text text) { if (text != "auto") to.finalists = parse_int(text, 0, 100); }},
  {"algorithm", Topic::evolution, "NAME", "samunet, ga (fixed mutation, tournament survival) or random",
   {"samunet"},
   read_algorithm},
  {"mutation", Topic::evolution, "NAME", "odds of the strategies: self-adaptive, fixed, or auto for the algorithm's rule",
   {"auto"},
   read_mutation},
  {"survival", Topic::evolution, "NAME", "semi-complete, tournament, best, or auto for the algorithm's rule",
   {"auto"},
   read_survival},
  {"strategies", Topic::evolution, "LIST", "of mutation: add, remove, replace, resize, reshape",
   {"add,remove,replace,resize,reshape", "", "add,remove,replace"},
   read_strategies},
  {"crossover-probability", Topic::evolution, "P", "chance that two parents are crossed",
   {"0.5", "0.5", "0.9"},
   [](Settings& to, Text text) { to.evolution.crossover_probability = parse_real(text, 0, 1); }},
  {"mutation-probability", Topic::evolution, "P", "chance that a child is mutated",
   {"1", "1", "0.2"},
   [](Settings& to, Text text) { to.evolution.mutation_probability = parse_real(text, 0, 1); }},
  {"learning-period", Topic::evolution, "N", "generations between updates of the strategies' odds",
   {"5"},
   [](Settings& to, Text text) { to.evolution.learning_period = parse_int(text, 1, 100'000); }},
  {"strategy-floor", Topic::evolution, "P", "the least probability of a mutation strategy",
   {"0.1"},
   [](Settings& to, Text text) { to.evolution.strategy_floor = parse_real(text, 0.001, 1.0 / 3); }},
  {"redraw-repeats", Topic::evolution, "BOOL", "breed only genomes that have not been seen",
   {"true", "true", "false"},
   [](Settings& to, Text text) { to.evolution.redraw_repeats = parse_bool(text); }},

  {"epochs", Topic::training, "X", "epochs of each evaluation; in `train`, the same as final-epochs",
   {"auto", "auto", "350"},
   [](Settings& to, Text text) { if (text != "auto") to.epochs = parse_real(text, 1e-6, max_epochs); }},
  {"image-size", Topic::training, "SIZE", "stretch the images to N by N, or HxW; auto brings image files down to a side of 64",
   {"auto"},
   read_image_size},
  {"test-share", Topic::training, "P", "share of the images held out for the final test, if the data has no test set",
   {"0.15"},
   [](Settings& to, Text text) { to.loading.test_share = parse_real(text, 0, 0.9); }},
  {"train-limit", Topic::training, "N", "the most images in any training; 0 for no limit",
   {"0"},
   [](Settings& to, Text text) { to.split.train_limit = parse_int(text, 0, max_images); }},
  {"batch", Topic::training, "RANGE", "images in a step; within a range, longer trainings take more",
   {"32..256", "128..512", "128"},
   [](Settings& to, Text text) { to.batch = parse_range(text, 2, max_batch); }},
  {"rate", Topic::training, "X", "the peak learning rate of SGD",
   {"0.1"},
   [](Settings& to, Text text) { to.recipe.rate = parse_float(text, 1e-12, 1e30); }},
  {"schedule", Topic::training, "NAME", "of the learning rate: linear, cosine or steps",
   {"linear", "linear", "steps"},
   [](Settings& to, Text text) { to.recipe.schedule = parse_schedule_shape(text); }},
  {"warmup", Topic::training, "P", "share of the steps over which the rate rises; not used by schedule steps",
   {"0.05", "0.05", "0"},
   [](Settings& to, Text text) { to.recipe.warmup = parse_float(text, 0, 1); }},
  {"momentum", Topic::training, "X", "of SGD",
   {"0.9"},
   [](Settings& to, Text text) { to.recipe.momentum = parse_float(text, 0, 0.999); }},
  {"nesterov", Topic::training, "BOOL", "use Nesterov's momentum",
   {"true", "true", "false"},
   [](Settings& to, Text text) { to.recipe.nesterov = parse_bool(text); }},
  {"weight-decay", Topic::training, "X", "of SGD",
   {"1e-4", "1e-4", "5e-4"},
   [](Settings& to, Text text) { to.recipe.weight_decay = parse_float(text, 0, 1); }},
  {"decay-norms", Topic::training, "BOOL", "decay batch norms and the bias too",
   {"false", "false", "true"},
   [](Settings& to, Text text) { to.recipe.decay_norms = parse_bool(text); }},
  {"muon-rate", Topic::training, "X", "the peak rate of Muon, which trains the convolutions; 0 leaves them to SGD",
   {"auto", "auto", "0"},
   [](Settings& to, Text text) { if (text != "auto") to.muon_rate = parse_float(text, 0, 10); }},
  {"muon-momentum", Topic::training, "X", "of Muon",
   {"0.8"},
   [](Settings& to, Text text) { to.recipe.muon_momentum = parse_float(text, 0, 0.999); }},
  {"averaging", Topic::training, "P", "share of a training, at its end, over which the weights are averaged",
   {"0"},
   [](Settings& to, Text text) { to.recipe.averaging = parse_float(text, 0, 1); }},
  {"alternate-flips", Topic::training, "BOOL", "mirror each image in every second epoch, not at random",
   {"true", "true", "false"},
   [](Settings& to, Text text) { to.recipe.alternate_flips = parse_bool(text); }},
  {"fitness", Topic::training, "NAME", "accuracy, or balanced: each class counts equally, in the fitness and for the model",
   {"accuracy"},
   [](Settings& to, Text text) { to.balanced = parse_choice(text, {"accuracy", "balanced"}) == 1; }},
  {"label-smoothing", Topic::training, "P", "share of each label that is spread over all classes",
   {"0.1", "0.1", "0"},
   [](Settings& to, Text text) { to.recipe.label_smoothing = parse_float(text, 0, 0.99); }},
  {"padding", Topic::training, "N", "pixels added on each side before a random crop",
   {"auto", "auto", "4"},
   [](Settings& to, Text text) { if (text != "auto") to.padding = parse_int(text, 0, max_padding); }},
  {"flip", Topic::training, "BOOL", "mirror half of the images; auto does so unless it may change their class",
   {"auto", "auto", "true"},
   read_flip},

  {"cutout", Topic::evaluation, "N", "side of the square blanked in each image of an evaluation",
   {"auto", "auto", "0"},
   [](Settings& to, Text text) { if (text != "auto") to.cutout = parse_int(text, 0, max_cutout); }},
  {"max-latency", Topic::evaluation, "TIME", "the longest that a network may take on this device to classify one image, such as 2ms; 0 for no limit",
   {"0"},
   [](Settings& to, Text text) { to.max_latency = parse_duration(text); }},
  {"validation-share", Topic::evaluation, "P", "share of the training images held out to measure fitness",
   {"auto", "auto", "0.1"},
   [](Settings& to, Text text) { if (text != "auto") to.split.validation_share = parse_real(text, 0.001, 0.9); }},
  {"validation-limit", Topic::evaluation, "N", "the most images held out; 0 for no limit",
   {"auto", "auto", "0"},
   [](Settings& to, Text text) { if (text != "auto") to.split.validation_limit = parse_int(text, 0, max_images); }},

  {"time-budget", Topic::final_training, "TIME", "the time for the whole run, such as 10m; 0 for none",
   {"0"},
   [](Settings& to, Text text) { to.time_budget = parse_duration(text); }},
  {"final-epochs", Topic::final_training, "X", "epochs of the final training",
   {"auto", "auto", "350"},
   [](Settings& to, Text text) { if (text != "auto") to.final_epochs = parse_real(text, 1e-6, max_epochs); }},
  {"final-cutout", Topic::final_training, "N", "side of the square blanked in each image of the final training",
   {"auto", "auto", "0"},
   [](Settings& to, Text text) { if (text != "auto") to.final_cutout = parse_int(text, 0, max_cutout); }},
  {"checkpoint-seconds", Topic::final_training, "X", "time between the checkpoints of any one training",
   {"30"},
   [](Settings& to, Text text) { to.checkpoint_seconds = parse_real(text, 0, 1e6); }},
});
// clang-format on

Recipe recipe_of(const Settings& settings, double epochs, int images, ImageShape shape,
                 std::optional<int> cutout) {
  constexpr int least_steps_per_epoch = 4;
  const double seen = epochs * images;
  Recipe recipe = settings.recipe;
  recipe.epochs = epochs;
  const auto suited = static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::min(std::sqrt(seen) / 2, 1.0 * images / least_steps_per_epoch))));
  recipe.batch = std::clamp(suited, settings.batch.least, settings.batch.most);
  recipe.muon_rate = settings.muon_rate.value_or(
      static_cast<float>(std::min(0.55 / std::cbrt(static_cast<double>(recipe.steps(images))), 0.12)));
  // Augmentation only pays once images are seen often enough to be learnt by heart.
  const int side = std::min(shape.height, shape.width);
  const bool is_long = epochs >= 50;
  recipe.padding = settings.padding.value_or(epochs < 8 ? 0 : (side + 8) / 16 * (is_long ? 2 : 1));
  recipe.cutout = cutout.value_or(is_long ? side * 3 / 8 : 0);
  return recipe;
}

}  // namespace

Recipe Settings::evaluation_recipe(double length, int images, ImageShape shape) const {
  return recipe_of(*this, length, images, shape, cutout);
}

Recipe Settings::final_recipe(double length, int images, ImageShape shape) const {
  return recipe_of(*this, length, images, shape, final_cutout);
}

SplitOptions Settings::final_split() const {
  return {.validation_share = 0, .train_limit = split.train_limit, .seed = seed};
}

const SettingTable<Settings>& search_settings() {
  static const SettingTable<Settings> settings("search", table);
  return settings;
}

SettingValues with_preset(SettingValues given, std::string_view default_preset) {
  return search_settings().with_preset(std::move(given), default_preset);
}

Settings parse_settings(const SettingValues& values) {
  Settings settings = search_settings().parse(values);
  validate(settings.recipe);
  if (settings.evolution.strategy_floor * static_cast<double>(settings.space.strategies.size()) > 1)
    throw BadInput("strategy-floor: the floors of all the strategies add up to more than 1");
  return settings;
}

}  // namespace brood
