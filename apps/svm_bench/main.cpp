// Measures the SVM solver beside LIBSVM: see docs/svm-solver.md.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>

#include "apps/svm_bench/measurements.h"
#include "engine/device_choice.h"

int main(int count, char** words) {
  using namespace brood::svm_bench;
  const std::map<std::string, bool (*)(const Bench&, const brood::svm::TrainingSet&)> measurements{
      {"speed", measure_speed}, {"agreement", measure_agreement}, {"memory", measure_memory}};
  std::string measurement;
  std::vector<std::string> sources;
  std::string device_name = "auto";
  brood::svm::Options options{.iteration_cap = 10'000'000};
  std::int64_t mebibytes = 0;
  int most_rows = 10'000'000;
  int peer_folds = 10;
  bool each_setting = false;

  CLI::App app("Measures brood's SVM solver beside LIBSVM. Exits with 1 if a figure misses its mark.");
  app.option_defaults()->always_capture_default();
  app.add_option("measurement", measurement, "speed, agreement or memory")->required();
  app.add_option("tables", sources, "each FILE, FILE:LABEL or generated:ROWSxCOLUMNSxCLASSES")->required();
  app.add_option("--device", device_name, "auto, cpu, cuda or cuda:N");
  app.add_option("--threads", options.threads, "for brood and LIBSVM alike; 0 is all cores");
  app.add_option("--memory", mebibytes, "brood's limit in MiB; 0 is its default");
  app.add_option("--cap", options.iteration_cap,
                 "brood's iteration cap; LIBSVM's is 10000000, and 0 is brood's default");
  app.add_option("--rows", most_rows, "the most to take from a table");
  app.add_option("--peer-folds", peer_folds, "the folds that LIBSVM runs; its time is scaled up to ten");
  app.add_flag("--each", each_setting, "print a line for each setting");
  CLI11_PARSE(app, count, words);
  options.memory_bytes = mebibytes << 20;

  try {
    if (!measurements.contains(measurement)) throw brood::BadInput("choose speed, agreement or memory");
    if (peer_folds < 0 || peer_folds > 10) throw brood::BadInput("--peer-folds takes 0 to 10");
    const std::unique_ptr<brood::Device> device = brood::open_device(device_name);
    bool met = true;
    for (const std::string& source : sources) {
      const brood::svm::TrainingSet set = load_set(source, most_rows);
      fmt::print("{}: {} rows, {} features, {} classes, on {}\n", source, set.features.rows(),
                 set.features.columns, set.classes, device->info().name);
      met = measurements.at(measurement)({*device, options, peer_folds, each_setting}, set) && met;
      std::fflush(stdout);
    }
    return met ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "brood_svm_bench: {}\n", error.what());
    return 2;
  }
}
