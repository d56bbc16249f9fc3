#include <map>

#include "apps/bench/population_benchmark.h"
#include "apps/bench/profile_tables.h"
#include "apps/input/options.h"
#include "apps/output/progress.h"
#include "apps/output/trace.h"
#include "engine/device_choice.h"
#include "kernels/op_names.h"

namespace brood {
namespace {

Roofline parse_ceilings(std::string_view text) {
  const std::vector<std::string_view> figures = split_text(text, ",");
  if (figures.size() != 2) throw BadInput("expected GB/s and TFLOP/s, such as 3000,790");
  return {parse_real(figures[0], 1e-3, 1e6) * 1e9, parse_real(figures[1], 1e-3, 1e6) * 1e12};
}

Result count_work(const Workload& workload, const Roofline& roofline) {
  std::map<std::string_view, std::pair<Work, double>> by_kind;
  Table genomes{{"genome", "bytes", "flops"}};
  for (const std::string& genome : workload.genomes) {
    const Program program = workload.program(genome, {.element_bytes = 2});
    for (const Op& op : program.training.ops) {
      const Work work = work_of(op, program);
      by_kind[name_of(op)].first += work;
      by_kind[name_of(op)].second += roofline.seconds(work);
    }
    const Work step = work_of(program);
    genomes.rows.push_back({genome, step.bytes, step.flops});
  }
  Table kinds{{"op", "bytes", "flops", "roofline_ms"}};
  Work total;
  double total_seconds = 0;
  for (const auto& [name, sums] : by_kind) {
    const auto& [work, seconds] = sums;
    kinds.rows.push_back({std::string(name), work.bytes, work.flops, seconds * 1e3});
    total += work;
    total_seconds += seconds;
  }
  return {{"genomes", genomes},
          {"kinds", kinds},
          {"bytes", total.bytes},
          {"flops", total.flops},
          {"roofline_ms", total_seconds * 1e3}};
}

Result profile_steps(const Measurement& measurement, Cache cache, Device& device, Reporter& reporter) {
  const Workload& workload = measurement.workload;
  const Target target = device.target(measurement.sharing);
  const ResidentData resident = workload.random_data(device);
  const Roofline roofline = measure_roofline(device, measurement.sharing, measurement.cache_bytes);
  StepProfiler profiler(device, resident.data().training, roofline,
                        {measurement.sharing, cache, measurement.cache_bytes, measurement.samples});
  std::vector<ProfiledGenome> genomes;
  for (const std::string& genome : workload.genomes) {
    reporter.progress("profiling",
                      static_cast<double>(genomes.size()) / static_cast<double>(workload.genomes.size()));
    const Stopwatch stopwatch;
    ProfiledGenome& one = genomes.emplace_back(ProfiledGenome{
        genome, workload.program(genome, target, resident.data().normalisation), stopwatch.seconds()});
    one.profile = profiler.profile(one.program);
    for (const Op& op : one.program.training.ops)
      one.methods.push_back(device.method(op, measurement.sharing));
  }
  Result result = profile_tables(genomes, roofline, measurement.top);
  result.insert(result.end(), {{"ceiling_gb_per_s", roofline.bytes_per_second / 1e9},
                               {"ceiling_tflop_per_s", roofline.flops_per_second / 1e12}});
  return result;
}

Result profile(const Arguments& arguments, const Measurement& measurement) {
  constexpr int most_steps = 100'000;
  const int steps = arguments.parse("--steps", parse_int, 1, most_steps);
  const int lanes = given_lanes(arguments);
  if (arguments.has("--trace")) require_trace_path(arguments);
  const std::unique_ptr<Device> device = open_device(arguments.text("--device"));
  if (arguments.has("--rival")) force_rival(*device, arguments.text("--rival"));

  ConsoleReporter reporter;
  const Stopwatch stopwatch;
  device->rules();
  const double tuning_seconds = stopwatch.seconds();
  Result result =
      profile_steps(measurement, arguments.has("--warm") ? Cache::warm : Cache::cold, *device, reporter);
  result.insert(result.end(), {{"tuning_seconds", tuning_seconds}, {"device", device->info().name}});
  if (!arguments.has("--trace")) return result;

  Trace trace(arguments, *device);
  time_population(
      {measurement.workload, steps, 2, {lanes > 0 ? lanes : device->info().default_lanes}, trace.timeline()},
      *device, reporter);
  return trace.finish(result);
}

void run(const Arguments& arguments) {
  const Measurement measurement = given_measurement(arguments);
  if (!arguments.has("--model")) return print(profile(arguments, measurement), arguments);
  print(count_work(measurement.workload, arguments.parse("--model", parse_ceilings)), arguments);
}

}  // namespace

Command profile_command() {
  return {"profile", "Show where the time of a training step goes, and how far each op is from the roofline",
          "brood profile R64x3-Pmax-D12x6c128-Pavg-B128x2 --trace step.json",
          measurement_options(
              {{"--top", "N", "rows in the tables of shapes and of a population's units", false, "20"},
               {"--warm", "", "time each op with its tensors in the cache, not after emptying it"},
               {"--rival", "NAME", "use this rival wherever it applies [as the rules choose]"},
               {"--model", "GB/S,TFLOP/S",
                "run nothing: count a half-precision step, and give its time at these rates [none]"},
               trace_option(),
               {"--steps", "N", "steps of each genome in the timeline", false, "5"},
               lanes_option()}),
          run};
}

}  // namespace brood
