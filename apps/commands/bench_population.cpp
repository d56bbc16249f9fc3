#include <algorithm>

#include "apps/bench/population_benchmark.h"
#include "apps/input/genome_list.h"
#include "apps/input/options.h"
#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "apps/output/trace.h"
#include "engine/device_choice.h"

namespace brood {
namespace {

constexpr int max_steps = 10'000'000;

std::vector<int> parse_lane_counts(std::string_view text) {
  std::vector<int> counts;
  for (const std::string_view count : split_text(text, ",")) counts.push_back(parse_int(count, 1, max_lanes));
  return counts;
}

void run(const Arguments& arguments) {
  Workload workload{.seed = arguments.parse("--seed", parse_seed)};
  workload.genomes = read_genome_list(arguments.text("--genomes"), workload.image);
  PopulationBenchmark benchmark{.workload = workload,
                                .steps = arguments.parse("--steps", parse_int, 1, max_steps),
                                .warmup_steps = arguments.parse("--warmup-steps", parse_int, 0, max_steps)};
  if (arguments.has("--lanes")) benchmark.lane_counts = arguments.parse("--lanes", parse_lane_counts);
  const std::unique_ptr<Device> device = open_device(arguments.text("--device"));
  if (benchmark.lane_counts.empty()) benchmark.lane_counts = {device->info().default_lanes};

  ConsoleReporter reporter;
  Trace trace(arguments, *device);
  benchmark.timeline = trace.timeline();
  const PopulationTimes times = time_population(benchmark, *device, reporter);
  const double images = static_cast<double>(workload.genomes.size()) * benchmark.steps * workload.batch;
  Table sweep{{"lanes", "seconds", "images_per_second"}};
  for (std::size_t index = 0; index < times.seconds.size(); ++index) {
    sweep.rows.push_back({benchmark.lane_counts[index], times.seconds[index], images / times.seconds[index]});
  }
  const auto fastest = std::ranges::min_element(times.seconds);
  print(trace.finish({{"device", device->info().name},
                      {"genomes", std::ssize(workload.genomes)},
                      {"steps", benchmark.steps},
                      {"batch", workload.batch},
                      {"waves", times.waves},
                      {"sweep", sweep},
                      {"lanes", benchmark.lane_counts[fastest - times.seconds.begin()]},
                      {"seconds", *fastest},
                      {"images_per_second", images / *fastest},
                      {"setup_seconds", times.setup_seconds}}),
        arguments);
}

}  // namespace

Command bench_population_command() {
  return {"bench population",
          "Measure steady training throughput on random 3x32x32 images at batch 128",
          "brood draw --population 20 | brood bench population --genomes - --steps 50 --lanes 1,2,4,8",
          {genomes_option(),
           {"--steps", "N", "timed steps for each genome", false, "20"},
           {"--warmup-steps", "N", "steps for each genome before the timing", false, "2"},
           {"--lanes", "LIST", "networks in training at once; each count is timed [the device's choice]"},
           one_device_option(),
           {"--seed", "N", "of the images and the weights", false, "0"},
           trace_option()},
          run};
}

}  // namespace brood
