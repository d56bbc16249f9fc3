#include "ga/settings.h"

#include "ga/values.h"

namespace brood {
namespace {

using Text = std::string_view;

constexpr int max_images = 2'000'000'000;
constexpr int max_epochs = 100'000;
constexpr int max_length = 200;
constexpr int max_pixels = 4096;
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

void read_max_flops(Settings& to, Text text) {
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
  {"preset", Topic::general, "NAME", "quick (the default on a CPU), fast (the default on a GPU) or paper",
   {"quick", "fast", "paper"},
   [](Settings&, Text) {}},
  {"seed", Topic::general, "N", "decides the split, the genomes, the weights and the batches",
   {"0"},
   [](Settings& to, Text text) { to.seed = to.evolution.seed = to.split.seed = parse_seed(text); }},

  {"population", Topic::space, "N", "genomes in a generation",
   {"8", "16", "20"},
   [](Settings& to, Text text) { to.evolution.population = parse_int(text, 1, 10'000); }},
  {"units", Topic::space, "LIST", "the units to build from; a number may be a choice (16/32) or a range (1..3)",
   {"B16/32/48/64/96x1,R32/64x1,D8/16/24x2,Pmax,Pavg",
    "B64/128/256x1..2,R128/256x1..3,D16/24/32x3..6c128,Pmax,Pavg",
    "R64/128/256x3..10,D12x3..10c128,D20x3..10c64,D40x3..5c32,Pmax,Pavg"},
   [](Settings& to, Text text) { to.space.units = parse_units(text); }},
  {"initial-length", Topic::space, "RANGE", "units in a genome that is drawn afresh",
   {"4..6", "6..9", "6..12"},
   [](Settings& to, Text text) { to.space.initial_length = parse_range(text, 1, max_length); }},
  {"length", Topic::space, "RANGE", "units in any genome",
   {"4..8", "5..12", "1..50"},
   [](Settings& to, Text text) { to.space.length = parse_range(text, 1, max_length); }},
  {"pools", Topic::space, "RANGE", "pooling units in any genome; fewer if the images are too small",
   {"2", "2..3", "0..4"},
   [](Settings& to, Text text) { to.space.pools = parse_range(text, 0, max_length); }},
  {"head", Topic::space, "NAME", "what the classifier reads: the average over the pixels, or flatten for all of them",
   {"average", "average", "flatten"},
   [](Settings& to, Text text) { to.space.flatten = parse_choice(text, {"average", "flatten"}) == 1; }},
  {"max-parameters", Topic::space, "N", "the most trainable parameters, such as 500k; 0 for no limit",
   {"0"},
   [](Settings& to, Text text) { to.space.max_parameters = parse_count(text, 0, max_cost); }},
  {"max-flops", Topic::space, "N", "the most forward FLOPs, per image (200M) or per pixel (200k/pixel); 0 for no limit",
   {"24k/pixel", "1.5M/pixel", "0"},
   read_max_flops},

  {"generations", Topic::evolution, "N", "generations, counting the initial population",
   {"4", "8", "20"},
   [](Settings& to, Text text) { to.evolution.generations = parse_int(text, 1, 100'000); }},
  {"algorithm", Topic::evolution, "NAME", "samunet, ga (fixed mutation, tournament survival) or random",
   {"samunet"},
   read_algorithm},
  {"mutation", Topic::evolution, "NAME", "odds of the strategies: self-adaptive, fixed, or auto for the algorithm's rule",
   {"auto"},
   read_mutation},
  {"survival", Topic::evolution, "NAME", "semi-complete, tournament, best, or auto for the algorithm's rule",
   {"auto"},
   read_survival},
  {"crossover-probability", Topic::evolution, "P", "chance that two parents are crossed",
   {"0.9"},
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

  {"epochs", Topic::training, "N", "epochs of each evaluation; in `train`, the same as final-epochs",
   {"1", "2", "350"},
   [](Settings& to, Text text) { to.recipe.epochs = parse_real(text, 1e-6, max_epochs); }},
  {"image-size", Topic::training, "SIZE", "stretch the images to N by N, or HxW; auto brings image files down to a side of 64",
   {"auto"},
   read_image_size},
  {"test-share", Topic::training, "P", "share of the images held out for the final test, if the data has no test set",
   {"0.15"},
   [](Settings& to, Text text) { to.loading.test_share = parse_real(text, 0, 0.9); }},
  {"train-limit", Topic::training, "N", "the most images in any training; 0 for no limit",
   {"0"},
   [](Settings& to, Text text) { to.split.train_limit = parse_int(text, 0, max_images); }},
  {"batch", Topic::training, "N", "images in a step",
   {"64", "128"},
   [](Settings& to, Text text) { to.recipe.batch = parse_int(text, 2, max_batch); }},
  {"rate", Topic::training, "X", "the peak learning rate",
   {"0.1"},
   [](Settings& to, Text text) { to.recipe.rate = parse_float(text, 1e-12, 1e30); }},
  {"schedule", Topic::training, "NAME", "of the learning rate: linear, cosine or steps",
   {"linear", "linear", "steps"},
   [](Settings& to, Text text) { to.recipe.schedule = parse_schedule_shape(text); }},
  {"warmup", Topic::training, "P", "share of the steps over which the rate rises; not used by schedule steps",
   {"0.2", "0.2", "0"},
   [](Settings& to, Text text) { to.recipe.warmup = parse_float(text, 0, 1); }},
  {"momentum", Topic::training, "X", "of SGD",
   {"0.9"},
   [](Settings& to, Text text) { to.recipe.momentum = parse_float(text, 0, 1); }},
  {"nesterov", Topic::training, "BOOL", "use Nesterov's momentum",
   {"true", "true", "false"},
   [](Settings& to, Text text) { to.recipe.nesterov = parse_bool(text); }},
  {"weight-decay", Topic::training, "X", "of SGD",
   {"5e-4"},
   [](Settings& to, Text text) { to.recipe.weight_decay = parse_float(text, 0, 1); }},
  {"decay-norms", Topic::training, "BOOL", "decay batch norms and the bias too",
   {"false", "false", "true"},
   [](Settings& to, Text text) { to.recipe.decay_norms = parse_bool(text); }},
  {"muon-rate", Topic::training, "X", "the peak rate of Muon, which trains the convolutions; 0 leaves them to SGD",
   {"0"},
   [](Settings& to, Text text) { to.recipe.muon_rate = parse_float(text, 0, 10); }},
  {"muon-momentum", Topic::training, "X", "of Muon",
   {"0.8"},
   [](Settings& to, Text text) { to.recipe.muon_momentum = parse_float(text, 0, 1); }},
  {"identity-start", Topic::training, "BOOL", "3x3 convolutions start by passing their inputs on",
   {"false"},
   [](Settings& to, Text text) { to.recipe.identity_start = parse_bool(text); }},
  {"averaging", Topic::training, "P", "share of a training, at its end, over which the weights are averaged",
   {"0"},
   [](Settings& to, Text text) { to.recipe.averaging = parse_float(text, 0, 1); }},
  {"alternate-flips", Topic::training, "BOOL", "mirror each image in every second epoch, not at random",
   {"false"},
   [](Settings& to, Text text) { to.recipe.alternate_flips = parse_bool(text); }},
  {"label-smoothing", Topic::training, "P", "share of each label that is spread over all classes",
   {"0.1", "0.1", "0"},
   [](Settings& to, Text text) { to.recipe.label_smoothing = parse_float(text, 0, 1); }},
  {"padding", Topic::training, "N", "pixels added on each side before a random crop",
   {"0", "4"},
   [](Settings& to, Text text) { to.recipe.padding = parse_int(text, 0, max_pixels); }},
  {"flip", Topic::training, "BOOL", "mirror half of the images; auto does so unless it may change their class",
   {"false", "auto", "true"},
   read_flip},

  {"cutout", Topic::evaluation, "N", "side of the square blanked in each image of an evaluation",
   {"0"},
   [](Settings& to, Text text) { to.recipe.cutout = parse_int(text, 0, max_pixels); }},
  {"search-images", Topic::evaluation, "N", "the most images that an evaluation trains on; 0 for no limit",
   {"5000", "0"},
   [](Settings& to, Text text) { to.search_images = parse_int(text, 0, max_images); }},
  {"validation-share", Topic::evaluation, "P", "share of the training images held out to measure fitness",
   {"0.1"},
   [](Settings& to, Text text) { to.split.validation_share = parse_real(text, 0.001, 0.9); }},
  {"validation-limit", Topic::evaluation, "N", "the most images held out; 0 for no limit",
   {"2000", "0"},
   [](Settings& to, Text text) { to.split.validation_limit = parse_int(text, 0, max_images); }},

  {"final-epochs", Topic::final_training, "N", "epochs of the final training",
   {"4", "60", "350"},
   [](Settings& to, Text text) { to.final_epochs = parse_real(text, 1e-6, max_epochs); }},
  {"final-cutout", Topic::final_training, "N", "side of the square blanked in each image of the final training",
   {"0", "8", "0"},
   [](Settings& to, Text text) { to.final_cutout = parse_int(text, 0, max_pixels); }},
  {"checkpoint-seconds", Topic::final_training, "X", "time between the checkpoints of any one training",
   {"30"},
   [](Settings& to, Text text) { to.checkpoint_seconds = parse_real(text, 0, 1e6); }},
});
// clang-format on

}  // namespace

Recipe Settings::final_recipe() const {
  Recipe longer = recipe;
  longer.epochs = final_epochs;
  longer.cutout = final_cutout;
  return longer;
}

SplitOptions Settings::evaluation_split() const {
  SplitOptions options = split;
  if (options.train_limit == 0 || (search_images > 0 && search_images < options.train_limit)) {
    options.train_limit = search_images;
  }
  return options;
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
  validate(settings.final_recipe());
  return settings;
}

}  // namespace brood
