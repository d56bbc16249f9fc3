#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/bench/kernel_benchmark.h"
#include "apps/input/text_file.h"
#include "apps/output/output.h"
#include "engine/json.h"

namespace brood {
namespace {

constexpr std::array verdicts{"faster", "slower", "same", "inconclusive"};

struct KernelFile {
  std::string conditions;
  int samples = 0;
  /// By op, shape and contender; empty for one that was not timed.
  std::map<std::array<std::string, 3>, std::optional<Timing>> timings;
};

KernelFile read_kernel_file(const std::string& path, const std::string& cache) try {
  constexpr int most_megabytes = 100;
  const std::string text = read_text_file(path, most_megabytes);
  const auto json = at_place(path, [&] { return parse_json(text); });
  if (json.at("format") != kernel_benchmark_format) {
    throw BadInput(
        fmt::format("{} has format {} and this brood reads format {}; run `brood bench kernels --json` again",
                    path, json.at("format").dump(), kernel_benchmark_format));
  }
  KernelFile file{json.at("device").get<std::string>() + ", " + json.at("sharing").get<std::string>(),
                  json.at("samples")};
  for (const auto& row : json.at("kernels")) {
    std::optional<Timing>& timing = file.timings[{row.at("op"), row.at("shape"), row.at("contender")}];
    const auto& microseconds = row.at(cache + "_us");
    if (!microseconds.is_null() && microseconds.get<double>() > 0)
      timing = Timing{microseconds.get<double>() / 1e6, row.at(cache + "_spread")};
  }
  return file;
} catch (const nlohmann::json::exception& error) {
  throw BadInput(fmt::format("{} is not the output of `brood bench kernels --json`: {}", path, error.what()));
}

/// A change counts only if the noise cannot carry it across the tolerance.
std::string verdict(const Timing& before, const Timing& after, double tolerance) {
  const double change = std::abs(std::log(after.seconds / before.seconds));
  const double noise = (before.spread + after.spread) / 2;
  if (change + noise <= std::log1p(tolerance)) return "same";
  if (change - noise <= std::log1p(tolerance)) return "inconclusive";
  return after.seconds < before.seconds ? "faster" : "slower";
}

void run(const Arguments& arguments) {
  constexpr int least_samples = 3;
  const double tolerance = arguments.parse("--tolerance", parse_real, 0.0, 1.0);
  const std::string cache = arguments.has("--warm") ? "warm" : "cold";
  const KernelFile before = read_kernel_file(arguments.text("BEFORE"), cache);
  const KernelFile after = read_kernel_file(arguments.text("AFTER"), cache);
  const bool noise_is_known = std::min(before.samples, after.samples) >= least_samples;

  Table kernels{{"op", "shape", "contender", "before_us", "after_us", "ratio", "verdict"}};
  std::map<std::string, std::int64_t> counts;
  for (const auto& [key, old_timing] : before.timings) {
    if (!after.timings.contains(key)) continue;
    const std::optional<Timing>& new_timing = after.timings.at(key);
    const bool both = old_timing && new_timing;
    const std::string word =
        both && noise_is_known ? verdict(*old_timing, *new_timing, tolerance) : "inconclusive";
    const auto microseconds = [](const std::optional<Timing>& timing) {
      return timing ? std::optional(timing->seconds * 1e6) : std::nullopt;
    };
    kernels.rows.push_back({key[0], key[1], key[2], microseconds(old_timing), microseconds(new_timing),
                            both ? std::optional(new_timing->seconds / old_timing->seconds) : std::nullopt,
                            word});
    ++counts[word];
  }
  if (kernels.rows.empty())
    throw BadInput("the files have no kernel in common; make both from the same genomes and options");

  Result result{{"kernels", kernels}, {"before", before.conditions}, {"after", after.conditions}};
  for (const char* word : verdicts) result.push_back({word, counts[word]});
  result.push_back(
      {"unmatched", std::ssize(before.timings) + std::ssize(after.timings) - 2 * std::ssize(kernels.rows)});
  print(result, arguments);
}

}  // namespace

Command bench_compare_command() {
  return {"bench compare",
          "Compare two results of `brood bench kernels --json`",
          "brood bench compare before.json after.json",
          {{"BEFORE", "", "the earlier file", true},
           {"AFTER", "", "the later file", true},
           {"--warm", "", "compare the warm-cache times, not the cold ones"},
           {"--tolerance", "SHARE", "the largest change that counts as the same", false, "0.05"}},
          run};
}

}  // namespace brood
