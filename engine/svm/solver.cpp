#include "engine/svm/solver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/device.h"
#include "engine/stopwatch.h"
#include "engine/svm/backend.h"
#include "engine/svm/checks.h"
#include "engine/svm/solution.h"
#include "kernels/svm/formula.h"

namespace brood::svm {
namespace {

/// Leaves a float room for sums of kernel values, and for their quotients with small gradients.
constexpr double largest_kernel_value = 1e28;

bool overflows(const SortedSet& set, const Setting& setting) {
  Kernel bound = setting.kernel;
  if (bound.mix == 1) return false;
  bound.scale = std::abs(bound.scale);
  bound.offset = std::abs(bound.offset);
  const double longest = std::ranges::max(set.norms(used_columns(setting, set.features.columns)));
  return !(polynomial_part(bound, longest) <= largest_kernel_value);
}

/// A seed's failure to converge is no fault of the folds, which then start from zero.
void add_effort(Effort& effort, const Progress& progress, double seconds, bool decides_status) {
  effort.iterations += progress.iterations + progress.abandoned_iterations;
  effort.seconds += seconds;
  if (decides_status && progress.stage == Stage::capped) effort.status = Status::not_converged;
}

/// Gathers solutions from the pool's threads into each setting's validation.
class FoldCollector {
 public:
  FoldCollector(const Batch& batch, const Backend& backend) : batch_(batch), backend_(backend) {}

  void take(std::int64_t job, const Problem& problem, const Progress& progress, double seconds) {
    const int setting = batch_.setting_of(job);
    const int fold = problem.held_out_fold;
    Solution solution = fold == no_fold ? Solution() : Solution(problem);

    std::unique_lock lock(mutex_);
    OpenSetting& open = open_[setting];
    add_effort(open.validation.effort, progress, seconds, fold != no_fold);
    if (fold == no_fold) return;
    ++solved_;
    OpenFold& open_fold = open.folds[fold];
    open_fold.solutions.resize(batch_.set.pairs.size());
    open_fold.solutions[batch_.pair_of(job)] = std::move(solution);
    if (++open_fold.solved < std::ssize(batch_.set.pairs)) return;
    open.validation.predictions.resize(batch_.folds.size(), -1);
    lock.unlock();

    const Stopwatch stopwatch;
    predict_fold(batch_, setting, fold, open_fold.solutions, backend_.host_products(),
                 open.validation.predictions);

    lock.lock();
    open.validation.effort.seconds += stopwatch.seconds() / threads_or_all(batch_.options.threads);
    open.folds.erase(fold);
    if (++open.folds_ended < batch_.fold_count) return;
    ended_.emplace_back(setting, std::move(open.validation));
    open_.erase(setting);
  }

  std::vector<std::pair<int, Validation>> take_ended() {
    const std::lock_guard lock(mutex_);
    return std::exchange(ended_, {});
  }

  double done() const {
    return static_cast<double>(solved_) / static_cast<double>(batch_.jobs() * batch_.fold_count);
  }

 private:
  struct OpenFold {
    std::vector<Solution> solutions;
    int solved = 0;
  };
  struct OpenSetting {
    Validation validation;
    std::map<int, OpenFold> folds;
    int folds_ended = 0;
  };

  const Batch& batch_;
  const Backend& backend_;
  std::atomic<std::int64_t> solved_ = 0;
  std::mutex mutex_;
  std::map<int, OpenSetting> open_;
  std::vector<std::pair<int, Validation>> ended_;
};

/// Numbers the folds that have rows from 0.
void assign_folds(Batch& batch, std::span<const int> folds) {
  if (folds.size() != batch.set.labels.size())
    throw BadInput(fmt::format("{} fold numbers do not fit {} rows", folds.size(), batch.set.labels.size()));
  std::map<int, int> numbers;
  for (const int row : batch.set.given_rows) {
    if (folds[row] < -1) throw BadInput(fmt::format("a row's fold cannot be {}", folds[row]));
    batch.folds.push_back(folds[row] < 0 ? -1
                                         : numbers.try_emplace(folds[row], numbers.size()).first->second);
  }
  batch.fold_count = static_cast<int>(numbers.size());
  if (batch.fold_count == 0) throw BadInput("cross-validation needs a row that is in a fold");
}

}  // namespace

class Solver::State {
 public:
  State(Device& device, TrainingSet given, Options chosen)
      : set(std::move(given)), options(chosen), backend(device.make_svm_backend()) {
    if (options.memory_bytes == 0) options.memory_bytes = device.info().memory_bytes / 2;
  }

  /// Calls `attend` as the work goes on and once it is done. Stops, and returns false, if that does.
  bool run(const Batch& batch, const std::function<bool()>& attend) try {
    std::shared_ptr<void> work;  // outlives the pool
    TaskPool pool(backend->threads(batch));
    work = backend->start(batch, pool);
    for (bool ended = false; !ended;) {
      ended = pool.wait();
      if (!attend()) return false;
    }
    return true;
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("no memory is left for the SVM solver; give it a lower limit with --memory");
  }

  SortedSet set;
  Options options;
  std::shared_ptr<Backend> backend;
};

Solver::Solver(Device& device, TrainingSet set, Options options) {
  check(set);
  check(options);
  state_ = std::make_unique<State>(device, std::move(set), options);
}

Solver::~Solver() = default;

bool Solver::cross_validate(std::span<const Setting> settings, std::span<const int> folds,
                            const Observer& observer) {
  const SortedSet& set = state_->set;
  for (const Setting& setting : settings) check(setting, set.features.columns);
  Batch batch{set, state_->options};
  assign_folds(batch, folds);
  if (!observer.proceed(0)) return false;

  std::multimap<double, int, std::greater<>> by_cost;
  for (int index = 0; index < std::ssize(settings); ++index) {
    if (!overflows(set, settings[index])) {
      by_cost.emplace(settings[index].cost, index);
      continue;
    }
    Validation unsolved{.effort = {Status::overflow}};
    for (const int fold : folds) unsolved.predictions.push_back(fold < 0 ? -1 : 0);
    observer.validated(index, std::move(unsolved));
  }
  if (by_cost.empty()) return true;
  std::vector<int> order;
  for (const auto& [cost, index] : by_cost) {
    order.push_back(index);
    batch.settings.push_back(settings[index]);
  }

  FoldCollector collector(batch, *state_->backend);
  batch.solved = std::bind_front(&FoldCollector::take, &collector);
  std::size_t delivered = 0;
  return state_->run(batch, [&] {
    const auto proceed = [&] { return observer.proceed(collector.done()) || delivered == order.size(); };
    for (auto& [setting, validation] : collector.take_ended()) {
      observer.validated(order[setting], std::move(validation));
      ++delivered;
      if (!proceed()) return false;
    }
    return proceed();
  });
}

std::optional<Training> Solver::train(const Setting& setting, const Observer& observer) {
  const SortedSet& set = state_->set;
  check(setting, set.features.columns);
  if (overflows(set, setting)) {
    throw BadInput(
        fmt::format("this kernel's values would pass {:g}; scale the features, or lower the degree",
                    largest_kernel_value));
  }
  if (!observer.proceed(0)) return std::nullopt;

  Training training;
  std::vector<Solution> solutions(set.pairs.size());
  std::mutex mutex;
  std::atomic<int> solved = 0;
  Batch batch{set, state_->options, {setting}, std::vector<int>(set.labels.size(), -1)};
  batch.solved = [&](std::int64_t job, const Problem& problem, const Progress& progress, double seconds) {
    solutions[job] = Solution(problem);
    ++solved;
    const std::lock_guard lock(mutex);
    add_effort(training.effort, progress, seconds, true);
  };
  const Stopwatch stopwatch;
  if (!state_->run(batch, [&] { return observer.proceed(solved / static_cast<double>(batch.jobs())); }))
    return std::nullopt;
  training.effort.seconds = stopwatch.seconds();
  training.model = assemble_model(set, setting, solutions);
  for (const Solution& solution : solutions) training.objectives.push_back(solution.objective);
  return training;
}

}  // namespace brood::svm
