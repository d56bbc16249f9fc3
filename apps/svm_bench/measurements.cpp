#include "apps/svm_bench/measurements.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "apps/svm_bench/libsvm.h"
#include "apps/svm_bench/sets.h"
#include "engine/device.h"
#include "engine/stopwatch.h"
#include "engine/svm/task_pool.h"
#include "engine/table/encoding.h"
#include "engine/table/folds.h"
#include "engine/table/labels.h"

namespace brood::svm_bench {
namespace {

constexpr int fold_count = 10;
constexpr double least_agreement = 0.995;
constexpr double objective_tolerance = 1e-3;

/// Counts the places that neither list leaves out as −1.
struct Agreement {
  std::int64_t same = 0;
  std::int64_t compared = 0;

  Agreement& add(std::span<const int> one, std::span<const int> other) {
    for (std::size_t row = 0; row < one.size(); ++row) {
      if (one[row] < 0 || other[row] < 0) continue;
      ++compared;
      same += one[row] == other[row] ? 1 : 0;
    }
    return *this;
  }
  double share() const { return static_cast<double>(same) / static_cast<double>(compared); }
};

std::string describe(const svm::Setting& setting) {
  const svm::Kernel& kernel = setting.kernel;
  std::string text = fmt::format("C {:g}", setting.cost);
  if (kernel.mix > 0) text += fmt::format(" gamma {:.3g}", kernel.gamma);
  if (kernel.mix < 1)
    text += fmt::format(" p {:g} d {} r {:g} scale {:.3g}", kernel.mix, kernel.degree, kernel.offset,
                        kernel.scale);
  return text;
}

std::vector<svm::Validation> cross_validate(const Bench& bench, const svm::TrainingSet& set,
                                            std::span<const svm::Setting> settings,
                                            std::span<const int> folds) {
  std::vector<svm::Validation> validations(settings.size());
  svm::Solver(bench.device, set, bench.options)
      .cross_validate(settings, folds, {.validated = [&](int index, svm::Validation validation) {
                        validations[index] = std::move(validation);
                      }});
  return validations;
}

/// The ends of the ranges of C, gamma, p, d and r, and an even mixture.
std::vector<svm::Setting> corners(int columns) {
  std::vector<svm::Setting> settings;
  for (const double cost : {1e-4, 1e3}) {
    for (const double gamma : {0.01, 1e3}) settings.push_back({cost, {gamma}});
    for (const int degree : {2, 5}) {
      for (const double offset : {0, 1}) settings.push_back({cost, {1, 0, degree, offset, 1}});
      for (const double gamma : {0.01, 1e3})
        settings.push_back({cost, {gamma, 0.5, degree, 1, 1.0 / columns}});
    }
  }
  settings.push_back({1, {1.0 / columns}});
  return settings;
}

}  // namespace

svm::TrainingSet load_set(const std::string& source, int most_rows) {
  int rows = 0;
  int columns = 0;
  int classes = 0;
  if (std::sscanf(source.c_str(), "generated:%dx%dx%d", &rows, &columns, &classes) == 3) {
    if (columns < 1 || classes < 2) throw BadInput("a generated set needs a column and 2 classes");
    return generate_set(std::min(rows, most_rows), columns, classes);
  }
  const std::size_t colon = source.find(':');
  const DataTable table = read_table(source.substr(0, colon));
  const int label = choose_label(table, colon == std::string::npos ? "" : source.substr(colon + 1));
  Classes found = find_classes(table, label);
  const Encoding encoding = fit_encoding(table, label, all_rows(table), {});
  svm::Features features = encode(encoding, table, all_rows(table));
  if (features.is_sparse())
    throw BadInput(source + ": its features are sparse, and the benchmark takes dense ones");
  const svm::TrainingSet set{std::move(features), labels_of(table, label, found), found.size()};
  return rows_where(set, [&](int row) {
    return set.labels[row] != no_label && std::int64_t{row} * most_rows % table.rows() < most_rows;
  });
}

bool measure_speed(const Bench& bench, const svm::TrainingSet& set) {
  // The slow ones first, so that LIBSVM's threads end together.
  std::vector<svm::Setting> settings;
  for (const double cost : {1000.0, 100.0, 10.0, 1.0, 0.1}) {
    for (const double width : {30.0, 3.0, 0.3, 0.03})
      settings.push_back({cost, {width / set.features.columns}});
  }
  std::vector<int> folds = stratified_folds(set.labels, fold_count, 0);
  const Stopwatch our_watch;
  const std::vector<svm::Validation> ours = cross_validate(bench, set, settings, folds);
  const double our_seconds = our_watch.seconds();

  std::ranges::replace_if(
      folds, [&](int fold) { return fold >= bench.peer_folds; }, -1);
  const Stopwatch their_watch;
  const std::vector<svm::Validation> theirs =
      libsvm_cross_validate(set, settings, folds, bench.options.threads);
  const double their_seconds = their_watch.seconds();

  Agreement agreement;
  int capped = 0;
  std::int64_t iterations = 0;
  for (std::size_t index = 0; index < settings.size(); ++index) {
    const svm::Effort& effort = ours[index].effort;
    agreement.add(ours[index].predictions, theirs[index].predictions);
    capped += effort.status == svm::Status::ok ? 0 : 1;
    iterations += effort.iterations;
    if (!bench.each_setting) continue;
    fmt::print("  {:24} {:7.3f} s {:10} iterations (LIBSVM {:10}), accuracy {:.2f}%, agreement {:.2f}%\n",
               describe(settings[index]), effort.seconds, effort.iterations, theirs[index].effort.iterations,
               100 * Agreement().add(ours[index].predictions, set.labels).share(),
               100 * Agreement().add(ours[index].predictions, theirs[index].predictions).share());
  }
  fmt::print("brood {:.3f} s for {} iterations, with {} settings capped", our_seconds, iterations, capped);
  if (bench.peer_folds == 0) return fmt::print("\n"), capped == 0;
  const double ratio = their_seconds * fold_count / bench.peer_folds / our_seconds;
  fmt::print(
      "; LIBSVM {:.2f} s for {} of {} folds on {} threads; {:.1f} times as fast; {:.3f}% of predictions "
      "agree\n",
      their_seconds, bench.peer_folds, fold_count, svm::threads_or_all(bench.options.threads), ratio,
      100 * agreement.share());
  return capped == 0 && agreement.share() >= least_agreement &&
         ratio >= (bench.device.info().kind == "cpu" ? 5 : 20);
}

bool measure_agreement(const Bench& bench, const svm::TrainingSet& set) {
  const std::vector<int> folds = stratified_folds(set.labels, 5, 0);
  const svm::TrainingSet training = rows_where(set, [&](int row) { return folds[row] != 0; });
  svm::Solver solver(bench.device, training, bench.options);
  const std::vector<svm::Setting> settings = corners(set.features.columns);
  int compared = 0;
  double worst_objective = 0;
  double worst_agreement = 1;
  bool met = true;
  for (const svm::Setting& setting : settings) {
    const svm::Training ours = solver.train(setting).value();
    const Libsvm theirs(training, setting);
    const bool converged = ours.effort.status == svm::Status::ok;
    if (!theirs.converged()) {
      fmt::print("  {:52} LIBSVM does not converge; brood {} after {} iterations\n", describe(setting),
                 converged ? "does" : "stops", ours.effort.iterations);
      continue;
    }
    const std::vector<double> our_objectives = dual_objectives(ours.model);
    const std::vector<double> their_objectives = dual_objectives(theirs.model());
    double difference = 0;
    for (std::size_t pair = 0; pair < our_objectives.size(); ++pair) {
      const double lead = our_objectives[pair] / their_objectives[pair] - 1;
      if (!(std::abs(lead) <= std::abs(difference))) difference = lead;
    }
    const double share =
        Agreement().add(svm::predict(ours.model, set.features), theirs.predict(set.features)).share();
    const bool close = converged && std::abs(difference) <= objective_tolerance && share >= least_agreement;
    if (bench.each_setting || !close) {
      fmt::print("  {:52} objective {:+.1e}, agreement {:.2f}%, {} iterations{} (LIBSVM {})\n",
                 describe(setting), difference, 100 * share, ours.effort.iterations,
                 converged ? "" : ", capped", theirs.iterations());
    }
    ++compared;
    met = met && close;
    worst_objective = std::max(worst_objective, std::abs(difference));
    worst_agreement = std::min(worst_agreement, share);
  }
  fmt::print(
      "LIBSVM converged on {} of {} settings; objectives within {:.1e}; at least {:.2f}% of predictions "
      "agree\n",
      compared, settings.size(), worst_objective, 100 * worst_agreement);
  return met && compared > 0;
}

bool measure_memory(const Bench& bench, const svm::TrainingSet& set) {
  const Stopwatch stopwatch;
  const std::vector<svm::Setting> settings{{1, {1.0 / set.features.columns}}};
  const svm::Validation validation =
      cross_validate(bench, set, settings, stratified_folds(set.labels, fold_count, 0)).front();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:.1f} s for {} iterations, accuracy {:.2f}%; the process's peak is {} MiB\n",
             stopwatch.seconds(), validation.effort.iterations,
             100 * Agreement().add(validation.predictions, set.labels).share(), usage.ru_maxrss >> 10);
  return validation.effort.status == svm::Status::ok;
}

}  // namespace brood::svm_bench
