#include "apps/bench/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "apps/input/genome_list.h"
#include "apps/input/options.h"
#include "engine/data/data_set.h"

namespace brood {
namespace {

/// A hundred batches, or as many as there are in 64 MB.
int image_count(const Workload& workload) {
  constexpr std::int64_t most_bytes = 64'000'000;
  return workload.batch * static_cast<int>(std::clamp<std::int64_t>(
                              most_bytes / workload.image.values() / workload.batch, 1, 100));
}

std::vector<std::string> given_genomes(const Arguments& arguments, ImageShape image) {
  if (arguments.has("GENOME") == arguments.has("--genomes"))
    throw BadInput("give either a genome, such as B16x1-Pmax-B32x1, or --genomes FILE");
  if (arguments.has("--genomes")) return read_genome_list(arguments.text("--genomes"), image);
  const Architecture architecture = parse_architecture(arguments.text("GENOME"));
  validate(architecture, image);
  return {to_string(architecture)};
}

}  // namespace

ResidentData Workload::random_data(Device& device) const {
  require_room(device, image, image_count(*this));
  return {device, classes,
          std::make_shared<const ImageSet>(random_images(image, image_count(*this), classes, seed)), nullptr};
}

Program Workload::program(const std::string& genome, const Target& target,
                          const Normalisation& normalisation) const {
  const Recipe recipe{.batch = batch, .rate = 0.001F, .padding = 4, .flip = true};
  ProgramOptions options = program_options(recipe, image_count(*this));
  options.image = image;
  options.classes = classes;
  options.normalisation = normalisation;
  options.seed = seed;
  options.schedule = {.knots = 1, .rate = {recipe.rate}};
  return compile(parse_architecture(genome), options, target);
}

std::vector<Option> measurement_options(std::vector<Option> others) {
  Option genomes = genomes_option();
  genomes.required = false;
  genomes.help += " [GENOME alone]";
  others.insert(others.begin(),
                {{"GENOME", "", "the network, unless --genomes is given"},
                 genomes,
                 input_option(),
                 classes_option(),
                 {"--batch", "N", "images in a step", false, "128"},
                 one_device_option(),
                 {"--alone", "",
                  "as in a final training, which has the whole device; otherwise as in one lane of a search"},
                 {"--samples", "N", "timings from which each median is taken", false, "5"},
                 {"--cache-bytes", "N", "at least the size of the device's largest cache", false, "64M"}});
  return others;
}

Measurement given_measurement(const Arguments& arguments) {
  constexpr int most_samples = 99;
  constexpr int no_limit = std::numeric_limits<int>::max();
  Workload workload{.image = arguments.parse("--input", parse_image_shape),
                    .classes = given_classes(arguments),
                    .batch = given_batch(arguments)};
  workload.genomes = given_genomes(arguments, workload.image);
  return {workload, arguments.has("--alone") ? Sharing::alone : Sharing::population,
          arguments.parse("--cache-bytes", parse_count, 1'000, 500'000'000),
          arguments.parse("--samples", parse_int, 1, most_samples),
          static_cast<std::size_t>(arguments.parse("--top", parse_int, 1, no_limit))};
}

void force_rival(Device& device, const std::string& rival) {
  constexpr int last_variant = 1000;
  const std::vector<std::string> names = device.rivals();
  const std::size_t space = rival.find(' ');
  if (std::ranges::find(names, rival.substr(0, space)) == names.end())
    throw BadInput(fmt::format("there is no rival '{}'; this device has {}", rival, fmt::join(names, ", ")));
  if (space != std::string::npos) {
    if (device.info().kind == "cpu")
      throw BadInput(fmt::format("rival '{}': the CPU's rivals have no variants", rival));
    at_place("rival " + rival, [&] { return parse_int(rival.substr(space + 1), 0, last_variant); });
  }
  device.adopt_rules("all " + rival);
}

}  // namespace brood
