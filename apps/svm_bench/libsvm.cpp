#include "apps/svm_bench/libsvm.h"

#include <libsvm/svm.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numeric>

#include "apps/svm_bench/sets.h"
#include "engine/svm/task_pool.h"

namespace brood::svm_bench {
namespace {

constexpr double cache_megabytes = 4000;

constexpr std::int64_t least_iteration_cap = 10'000'000;

thread_local std::vector<std::int64_t> printed_iterations;

/// LIBSVM tells each pair's iterations only in what it prints.
void read_message(const char* message) {
  constexpr std::string_view mark = "#iter = ";
  if (const char* found = std::strstr(message, mark.data()))
    printed_iterations.push_back(std::atoll(found + mark.size()));
}

}  // namespace

struct Libsvm::State {
  svm::Setting setting;
  svm::Features features;  ///< in the order of their classes, which LIBSVM numbers as it meets them
  std::vector<std::vector<svm_node>> nodes;
  svm_model* model = nullptr;
  std::vector<std::int64_t> iterations;  ///< of each pair

  bool precomputed() const { return setting.kernel.mix > 0 && setting.kernel.mix < 1; }

  std::vector<svm_node> nodes_of(std::span<const float> row, int serial_number) const {
    std::vector<svm_node> list;
    if (precomputed()) {
      list.reserve(features.rows() + 2);
      list.push_back({0, static_cast<double>(serial_number)});
      for (int other = 0; other < features.rows(); ++other)
        list.push_back({other + 1, plain_kernel(setting, row, features.row(other))});
    } else {
      for (int column = 0; column < features.columns; ++column) {
        if (row[column] != 0 && (setting.mask.empty() || setting.mask[column] != 0))
          list.push_back({column + 1, row[column]});
      }
    }
    list.push_back({-1, 0});
    return list;
  }
};

Libsvm::Libsvm(const svm::TrainingSet& set, const svm::Setting& setting)
    : state_(std::make_unique<State>(State{setting, {set.features.columns}})) {
  static std::once_flag once;
  std::call_once(once, svm_set_print_string_function, read_message);
  State& state = *state_;
  std::vector<double> labels;
  for (int label = 0; label < set.classes; ++label) {
    const svm::Features own = rows_where(set, [&](int row) { return set.labels[row] == label; }).features;
    state.features.values.insert(state.features.values.end(), own.values.begin(), own.values.end());
    labels.insert(labels.end(), own.rows(), label);
  }
  std::vector<svm_node*> rows(labels.size());
  for (int row = 0; row < std::ssize(rows); ++row)
    rows[row] = state.nodes.emplace_back(state.nodes_of(state.features.row(row), row + 1)).data();

  std::vector<double> weights = set.class_weights;
  std::vector<int> weighted(weights.size());
  std::iota(weighted.begin(), weighted.end(), 0);
  const svm::Kernel& kernel = setting.kernel;
  const svm_parameter parameters{.svm_type = C_SVC,
                                 .kernel_type = state.precomputed() ? PRECOMPUTED
                                                : kernel.mix == 1   ? RBF
                                                                    : POLY,
                                 .degree = kernel.degree,
                                 .gamma = kernel.mix == 1 ? kernel.gamma : kernel.scale,
                                 .coef0 = kernel.offset,
                                 .cache_size = cache_megabytes,
                                 .eps = svm::Options{}.tolerance,
                                 .C = setting.cost,
                                 .nr_weight = static_cast<int>(weights.size()),
                                 .weight_label = weighted.data(),
                                 .weight = weights.data(),
                                 .shrinking = 1};
  const svm_problem problem{static_cast<int>(rows.size()), labels.data(), rows.data()};
  printed_iterations.clear();
  state.model = svm_train(&problem, &parameters);
  state.iterations = printed_iterations;
}

Libsvm::~Libsvm() { svm_free_and_destroy_model(&state_->model); }

std::int64_t Libsvm::iterations() const {
  return std::reduce(state_->iterations.begin(), state_->iterations.end());
}

bool Libsvm::converged() const {
  return std::ranges::all_of(state_->iterations,
                             [](std::int64_t count) { return count < least_iteration_cap; });
}

std::vector<int> Libsvm::predict(const svm::Features& rows) const {
  std::vector<int> classes(rows.rows());
  for (int row = 0; row < rows.rows(); ++row)
    classes[row] = static_cast<int>(svm_predict(state_->model, state_->nodes_of(rows.row(row), 0).data()));
  return classes;
}

svm::Model Libsvm::model() const {
  const svm_model& theirs = *state_->model;
  const int classes = theirs.nr_class;
  svm::Model model{.setting = state_->setting,
                   .vectors = {state_->features.columns},
                   .counts = {theirs.nSV, theirs.nSV + classes},
                   .rho = {theirs.rho, theirs.rho + classes * (classes - 1) / 2}};
  for (int vector = 0; vector < theirs.l; ++vector) {
    const std::span values = state_->features.row(theirs.sv_indices[vector] - 1);
    model.vectors.values.insert(model.vectors.values.end(), values.begin(), values.end());
  }
  for (int row = 0; row < classes - 1; ++row)
    model.coefficients.insert(model.coefficients.end(), theirs.sv_coef[row], theirs.sv_coef[row] + theirs.l);
  return model;
}

std::vector<svm::Validation> libsvm_cross_validate(const svm::TrainingSet& set,
                                                   std::span<const svm::Setting> settings,
                                                   std::span<const int> folds, int threads) {
  std::vector<svm::Validation> validations(settings.size(), {std::vector<int>(folds.size(), -1)});
  const int fold_count = *std::ranges::max_element(folds) + 1;
  std::mutex mutex;
  svm::TaskPool pool(svm::threads_or_all(threads));
  for (std::size_t index = 0; index < settings.size(); ++index) {
    for (int fold = 0; fold < fold_count; ++fold) {
      pool.add_last([&, index, fold](int /*worker*/) {
        const Libsvm trained(rows_where(set, [&](int row) { return folds[row] != fold; }), settings[index]);
        const std::vector<int> classes =
            trained.predict(rows_where(set, [&](int row) { return folds[row] == fold; }).features);
        const std::lock_guard lock(mutex);
        validations[index].effort.iterations += trained.iterations();
        auto next = classes.begin();
        for (std::size_t row = 0; row < folds.size(); ++row) {
          if (folds[row] == fold) validations[index].predictions[row] = *next++;
        }
      });
    }
  }
  while (!pool.wait()) {
  }
  return validations;
}

double plain_kernel(const svm::Setting& setting, std::span<const float> u, std::span<const float> v) {
  double product = 0;
  double distance = 0;
  for (std::size_t column = 0; column < u.size(); ++column) {
    if (!setting.mask.empty() && setting.mask[column] == 0) continue;
    const double difference = double{u[column]} - v[column];
    product += double{u[column]} * v[column];
    distance += difference * difference;
  }
  const svm::Kernel& kernel = setting.kernel;
  double power = 1;
  for (int factor = 0; factor < kernel.degree; ++factor) power *= kernel.scale * product + kernel.offset;
  return kernel.mix * std::exp(-kernel.gamma * distance) + (1 - kernel.mix) * power;
}

std::vector<double> dual_objectives(const svm::Model& model) {
  std::vector<int> starts(model.classes() + 1);
  std::partial_sum(model.counts.begin(), model.counts.end(), starts.begin() + 1);
  std::vector<double> objectives;
  for (int first = 0; first < model.classes(); ++first) {
    for (int second = first + 1; second < model.classes(); ++second) {
      std::vector<std::pair<std::span<const float>, double>> terms;
      for (const auto& [own, row] : {std::pair{first, second - 1}, std::pair{second, first}}) {
        for (int vector = starts[own]; vector < starts[own + 1]; ++vector) {
          const double coefficient =
              model.coefficients[static_cast<std::size_t>(row) * starts.back() + vector];
          if (coefficient != 0) terms.emplace_back(model.vectors.row(vector), coefficient);
        }
      }
      double objective = 0;
      for (std::size_t one = 0; one < terms.size(); ++one) {
        const auto& [u, coefficient] = terms[one];
        double sum = coefficient * plain_kernel(model.setting, u, u) / 2;
        for (std::size_t other = 0; other < one; ++other)
          sum += terms[other].second * plain_kernel(model.setting, u, terms[other].first);
        objective += coefficient * sum - std::abs(coefficient);
      }
      objectives.push_back(objective);
    }
  }
  return objectives;
}

}  // namespace brood::svm_bench
