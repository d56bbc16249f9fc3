#include "engine/svm/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/errors.h"

namespace brood::svm {
namespace {

template <class... Values>
void require(bool condition, fmt::format_string<const Values&...> message, const Values&... values) {
  if (!condition) throw BadInput(fmt::format(message, values...));
}

bool all_finite(const auto& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void require_positive(double value, std::string_view name) {
  require(value > 0 && std::isfinite(value), "an SVM's {} must be a positive number, not {}", name, value);
}

bool sparse_rows_fit(const Features& features) {
  const std::vector<std::size_t>& starts = features.starts;
  if (features.indices.size() != features.values.size() || starts.front() != 0 ||
      starts.back() != features.values.size() || !std::ranges::is_sorted(starts))
    return false;
  bool fits = true;
  for (int row = 0; row < features.rows(); ++row) {
    int last = -1;
    features.for_each(row, [&](int column, float /*value*/) {
      fits &= std::exchange(last, column) < column && column < features.columns;
    });
  }
  return fits;
}

}  // namespace

void check(const Features& features) {
  require(features.columns > 0 && (features.is_sparse() ? sparse_rows_fit(features)
                                                        : features.values.size() % features.columns == 0),
          "{} values do not make rows of {} features", features.values.size(), features.columns);
  require(all_finite(features.values), "an SVM's features must be finite numbers");
}

void check(const Setting& setting, int columns) {
  const Kernel& kernel = setting.kernel;
  require_positive(setting.cost, "C");
  require(kernel.gamma >= 0 && std::isfinite(kernel.gamma), "an SVM's gamma must be 0 or more, not {}",
          kernel.gamma);
  require(kernel.mix >= 0 && kernel.mix <= 1, "a kernel's mix must be from 0 to 1, not {}", kernel.mix);
  require(kernel.mix == 1 || (kernel.degree >= 1 && kernel.degree <= highest_degree),
          "a kernel's degree must be from 1 to {}, not {}", highest_degree, kernel.degree);
  require(std::isfinite(kernel.scale) && std::isfinite(kernel.offset),
          "a kernel's scale and offset must be finite");
  require(setting.mask.empty() || std::ssize(setting.mask) == columns,
          "a mask of {} features does not fit rows of {}", setting.mask.size(), columns);
}

void check(const TrainingSet& set) {
  check(set.features);
  require(!set.labels.empty() && std::ssize(set.labels) == set.features.rows(),
          "an SVM needs rows and a label for each, but got {} rows and {} labels", set.features.rows(),
          set.labels.size());
  require(set.classes >= 2, "an SVM needs at least 2 classes, not {}", set.classes);
  for (const int label : set.labels)
    require(label >= 0 && label < set.classes, "label {} is not among {} classes", label, set.classes);
  require(set.class_weights.empty() || std::ssize(set.class_weights) == set.classes,
          "{} class weights do not fit {} classes", set.class_weights.size(), set.classes);
  for (const double weight : set.class_weights) require_positive(weight, "class weight");
}

void check(const Options& options) {
  require_positive(options.tolerance, "tolerance");
  require(options.iteration_cap >= 0 && options.memory_bytes >= 0 && options.threads >= 0,
          "an SVM's iteration cap, memory limit and threads cannot be negative");
}

void check(const Model& model) {
  check(model.vectors);
  check(model.setting, model.vectors.columns);
  const std::int64_t classes = model.classes();
  const std::int64_t vectors = model.vectors.rows();
  require(
      classes >= 2 && std::ranges::min(model.counts) >= 0 &&
          std::accumulate(model.counts.begin(), model.counts.end(), std::int64_t{0}) == vectors &&
          std::ssize(model.coefficients) == (classes - 1) * vectors &&
          std::ssize(model.rho) == classes * (classes - 1) / 2,
      "an SVM's {} classes, {} support vectors, {} coefficients and {} values of rho do not fit each other",
      classes, vectors, model.coefficients.size(), model.rho.size());
  require(all_finite(model.coefficients) && all_finite(model.rho),
          "an SVM's coefficients must be finite numbers");
}

}  // namespace brood::svm
