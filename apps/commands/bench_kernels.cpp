#include <fmt/format.h>

#include <algorithm>

#include "apps/bench/kernel_benchmark.h"
#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "engine/device_choice.h"
#include "engine/profiling/shape_text.h"
#include "kernels/op_names.h"

namespace brood {
namespace {

using Figure = std::optional<double>;

std::vector<Cell> labels_of(const ShapeResults& shape) {
  return {std::string(name_of(shape.op)), shape_text(shape.op), shape.count};
}

Table every_result(const KernelResults& all) {
  Table table{{"op", "shape", "count", "contender", "method", "check", "error", "warm_us", "warm_spread",
               "cold_us", "cold_spread", "gb_per_s", "of_bandwidth", "tflop_per_s", "of_arithmetic"}};
  for (const ShapeResults& shape : all.shapes) {
    for (const KernelResult& one : shape.results) {
      std::vector<Cell>& row = table.rows.emplace_back(labels_of(shape));
      row.insert(row.end(), {one.contender, one.method, one.check, one.error});
      if (one.warm && one.cold) {
        const double bandwidth = static_cast<double>(one.work.bytes) / one.cold->seconds;
        const double arithmetic = static_cast<double>(one.work.flops) / one.cold->seconds;
        row.insert(row.end(), {one.warm->seconds * 1e6, one.warm->spread, one.cold->seconds * 1e6,
                               one.cold->spread, bandwidth / 1e9, bandwidth / all.roofline.bytes_per_second,
                               arithmetic / 1e12, arithmetic / all.roofline.flops_per_second});
      }
      row.resize(table.columns.size(), Figure{});
    }
  }
  return table;
}

Figure cold_microseconds(const ShapeResults& shape, const std::string& contender) {
  const auto found = std::ranges::find(shape.results, contender, &KernelResult::contender);
  return found != shape.results.end() && found->cold ? Figure(found->cold->seconds * 1e6) : Figure{};
}

/// A column of cold times for each contender, and their totals over a step of every genome.
Result side_by_side(const KernelResults& all) {
  Table shapes{{"op", "shape", "count"}};
  for (const ShapeResults& shape : all.shapes) shapes.rows.push_back(labels_of(shape));
  Table totals{{"contender", "shapes", "cold_ms", "shipped_cold_ms"}};
  for (const std::string& contender : all.contenders) {
    shapes.columns.push_back(contender + "_us");
    std::int64_t timed = 0;
    double own_total = 0;
    double shipped_total = 0;
    auto row = shapes.rows.begin();
    for (const ShapeResults& shape : all.shapes) {
      const Figure own = cold_microseconds(shape, contender);
      const Figure shipped = cold_microseconds(shape, "shipped");
      (row++)->emplace_back(own);
      if (!own || !shipped) continue;
      ++timed;
      own_total += static_cast<double>(shape.count) * *own / 1000;
      shipped_total += static_cast<double>(shape.count) * *shipped / 1000;
    }
    totals.rows.push_back({contender, timed, own_total, shipped_total});
  }
  return {{"shapes", shapes}, {"totals", totals}};
}

void run(const Arguments& arguments) {
  const Measurement measurement = given_measurement(arguments);
  std::vector<std::string> rivals;
  if (arguments.has("--rivals")) {
    for (const std::string_view rival : split_text(arguments.text("--rivals"), ","))
      rivals.emplace_back(rival);
  }
  const Stopwatch stopwatch;
  const KernelResults all = [&] {
    ConsoleReporter reporter;
    return time_kernels(
        measurement, [&] { return open_device(arguments.text("--device")); }, rivals, reporter);
  }();

  std::int64_t wrong = 0;
  for (const ShapeResults& shape : all.shapes)
    wrong += std::ranges::count(shape.results, "wrong", &KernelResult::check);
  Result result = side_by_side(all);
  result.insert(result.begin(), {{"format", kernel_benchmark_format}, {"kernels", every_result(all)}});
  result.insert(result.end(), {{"device", all.device},
                               {"sharing", measurement.sharing == Sharing::alone ? "alone" : "population"},
                               {"samples", measurement.samples},
                               {"distinct_shapes", all.distinct_shapes},
                               {"covered_share", all.covered_share},
                               {"wrong", wrong},
                               {"ceiling_gb_per_s", all.roofline.bytes_per_second / 1e9},
                               {"ceiling_tflop_per_s", all.roofline.flops_per_second / 1e12},
                               {"seconds", stopwatch.seconds()}});
  print(result, arguments);
  if (wrong > 0)
    throw std::runtime_error(fmt::format("{} kernels gave a wrong result and were not timed", wrong));
}

}  // namespace

Command bench_kernels_command() {
  return {"bench kernels", "Check and time each distinct op of some genomes beside its rivals",
          "brood bench kernels --genomes apps/populations/small.txt --top 30 --json > kernels.json",
          measurement_options(
              {{"--top", "N", "only the shapes that cost a step most, by the roofline", false, "60"},
               {"--rivals", "LIST", "each may be followed by a space and a variant's number [all]"}}),
          run};
}

}  // namespace brood
