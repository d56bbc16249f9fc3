#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>

#include "apps/input/options.h"
#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "ga/network/plan.h"
#include "ga/network/population_trainer.h"

namespace brood {
namespace {

constexpr int steps_each = 3;

std::int64_t resident_bytes() {
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages))
    throw std::runtime_error("cannot read /proc/self/statm");
  return resident_pages * sysconf(_SC_PAGESIZE);
}

std::vector<std::string> distinct_genomes(const Species& species, std::uint64_t seed, int count) {
  constexpr int most_repeats_in_a_row = 1000;
  RandomStream random(seed, "bench memory");
  std::set<std::string> seen;
  std::vector<std::string> genomes;
  for (int repeats = 0; std::ssize(genomes) < count; ++repeats) {
    if (repeats > most_repeats_in_a_row) {
      throw BadInput(
          fmt::format("--networks: the search space gave only {} distinct genomes; ask for fewer or widen it",
                      genomes.size()));
    }
    const auto [genome, is_new] = seen.insert(species.draw(random));
    if (!is_new) continue;
    genomes.push_back(*genome);
    repeats = 0;
  }
  return genomes;
}

/// How far the peak of the second half lies above that of the first.
std::int64_t growth(const std::vector<std::int64_t>& bytes) {
  const auto middle = bytes.begin() + std::ssize(bytes) / 2;
  return *std::max_element(middle, bytes.end()) - *std::max_element(bytes.begin(), middle);
}

void run(const Arguments& arguments) {
  constexpr int most_networks = 100'000;
  const int count = arguments.parse("--networks", parse_int, 2, most_networks);
  const ImageShape image = arguments.parse("--input", parse_image_shape);
  const int classes = given_classes(arguments);
  const Hardware hardware = given_hardware(arguments);
  const Problem problem{.image = image, .classes = classes, .gpu = hardware.first().info().kind != "cpu"};
  Settings settings =
      parse_settings(plan_search(with_preset(given_settings(arguments), hardware.default_preset()), problem));
  settings.epochs = 1;
  const std::vector<std::string> genomes =
      distinct_genomes(NetworkSpecies(settings.space, image, classes), settings.seed, count);

  const int batch = settings.batch.least;
  const int images = (steps_each + 1) * batch;
  require_room(hardware.first(), image, images);
  const DataSet data{
      .class_names = std::vector<std::string>(classes),
      .training = std::make_shared<const ImageSet>(random_images(image, images, classes, settings.seed))};
  std::vector<int> indices(images);
  std::iota(indices.begin(), indices.end(), 0);
  const Split split{.training = {indices.begin() + batch, indices.end()},
                    .validation = {indices.begin(), indices.begin() + batch}};
  share_rules(hardware);
  PopulationTrainer trainer(hardware, data, split, settings);

  const Stopwatch stopwatch;
  Table samples{{"networks", "host_bytes", "device_bytes"}};
  std::vector<std::int64_t> host;
  std::vector<std::int64_t> device;
  std::int64_t trained = 0;
  const int round = std::min(settings.evolution.population, count / 2);
  auto reporter = std::make_unique<ConsoleReporter>();
  for (int done = 0; done < count;) {
    reporter->progress("training", static_cast<double>(done) / count);
    const int end = std::min(done + round, count);
    trainer.train(
        {genomes.begin() + done, genomes.begin() + end},
        [&](const std::string& genome, const Score& score) {
          if (score.status == Status::ok) {
            ++trained;
          } else {
            reporter->note(fmt::format("{}: {}", genome, score.cause));
          }
        },
        [](double /*done*/) {});
    done = end;
    host.push_back(resident_bytes());
    device.push_back(0);
    for (const auto& one : hardware.devices) device.back() += one->memory_in_use();
    samples.rows.push_back({done, host.back(), device.back()});
  }
  reporter.reset();  // erases its bar
  print({{"samples", samples},
         {"device", hardware.first().info().name},
         {"networks", count},
         {"trained", trained},
         {"host_growth_bytes", growth(host)},
         {"device_growth_bytes", growth(device)},
         {"seconds", stopwatch.seconds()}},
        arguments);
}

}  // namespace

Command bench_memory_command() {
  return {"bench memory",
          "Train many distinct networks for a few steps each, and show whether memory stays level",
          "brood bench memory --networks 1000",
          with_settings({{"--networks", "N", "distinct genomes to draw from the search space", false, "1000"},
                         {"--batch", "N", "images in a step [the preset's]"},
                         input_option(),
                         classes_option(),
                         device_option(),
                         lanes_option()},
                        {Topic::general, Topic::space}),
          run};
}

}  // namespace brood
