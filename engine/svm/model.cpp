#include "engine/svm/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/svm/backend.h"
#include "engine/svm/checks.h"
#include "engine/svm/voting.h"
#include "kernels/errors.h"

namespace brood::svm {
namespace {

/// Support vectors whose kernel values with one panel of rows stay in the first-level cache.
constexpr int vectors_at_once = 64;

/// Hears of a row's place, and of its decisions, which lie `panel_width` apart.
using TakeDecisions = std::function<void(int, const double*)>;

Points points_of(const PointSource& source, std::span<const int> rows) {
  Points points;
  points.assign(source, rows);
  return points;
}

/// The inner products of a panel of rows with the support vectors.
class PanelProducts {
 public:
  PanelProducts(const Points& vectors, int vector_count, const Points& rows, int row_count)
      : vectors_(vectors), rows_(rows), pitch_(whole_panels(vector_count)) {
    if (!vectors.is_sparse()) return;
    // This way round, only the values that a row shares with a vector are visited.
    by_row_.resize(std::size_t{panel_width} * pitch_);
    vectors.multiply(rows, consecutive(0, row_count), 0, pitch_, by_row_.data(), pitch_);
  }

  /// Writes `panel_width` of them for each of these vectors.
  void get(int first, int count, double* products) const {
    if (!vectors_.is_sparse())
      return rows_.multiply(vectors_, consecutive(first, first + count), 0, panel_width, products,
                            panel_width);
    for (std::size_t row = 0; row < panel_width; ++row) {
      for (int vector = 0; vector < count; ++vector)
        products[vector * panel_width + row] = by_row_[row * pitch_ + first + vector];
    }
  }

 private:
  const Points& vectors_;
  const Points& rows_;
  int pitch_;
  std::vector<double> by_row_;
};

/// Pairs × `panel_width` decision values, for a panel of rows.
std::vector<double> decide_panel(const Model& model, const Points& vectors, const Points& rows,
                                 int row_count) {
  const int classes = model.classes();
  const std::size_t vector_count = model.coefficients.size() / (classes - 1);
  std::vector<double> decisions(model.rho.size() * panel_width);
  for (std::size_t index = 0; index < decisions.size(); ++index)
    decisions[index] = -model.rho[index / panel_width];
  const PanelProducts panel(vectors, static_cast<int>(vector_count), rows, row_count);
  std::vector<double> products(vectors_at_once * panel_width);
  std::vector<double> values(products.size());
  std::vector<double> sums((classes - 1) * panel_width);
  std::vector<const double*> factors;

  for (int own = 0, first = 0; own < classes; ++own) {
    for (const int end = first + model.counts[own]; first < end;) {
      const int count = std::min(vectors_at_once, end - first);
      panel.get(first, count, products.data());
      for (int vector = 0; vector < count; ++vector) {
        kernel_values(model.setting.kernel, vectors.norms()[first + vector], &products[vector * panel_width],
                      rows.norms(), panel_width, &values[vector * panel_width]);
      }
      factors.clear();
      for (int rival = 0; rival < classes - 1; ++rival)
        factors.push_back(&model.coefficients[rival * vector_count + first]);
      multiply({factors, 1, count, values.data(), panel_width, sums.data(), panel_width});
      for (int rival = 0; rival < classes - 1; ++rival) {
        const std::size_t low = std::min(own, rival);
        const std::size_t high = rival < own ? own : rival + 1;
        const std::size_t pair = low * (2 * classes - low - 1) / 2 + high - low - 1;
        for (int row = 0; row < panel_width; ++row)
          decisions[pair * panel_width + row] += sums[rival * panel_width + row];
      }
      first += count;
    }
  }
  return decisions;
}

/// Calls `take` for each row, on any thread.
void decide_rows(const Model& model, const Points& vectors, const PointSource& source,
                 std::span<const int> rows, int threads, const TakeDecisions& take) {
  const auto total = static_cast<int>(rows.size());
  std::atomic<int> next = 0;
  const auto work = [&](int /*worker*/) {
    for (int first = next.fetch_add(panel_width); first < total; first = next.fetch_add(panel_width)) {
      const int count = std::min(panel_width, total - first);
      const std::vector<double> decisions =
          decide_panel(model, vectors, points_of(source, rows.subspan(first, count)), count);
      for (int row = 0; row < count; ++row) take(first + row, &decisions[row]);
    }
  };
  threads = std::min(threads_or_all(threads), whole_panels(total) / panel_width);
  if (threads <= 1) return work(0);
  TaskPool pool(threads);
  for (int thread = 0; thread < threads; ++thread) pool.add_last(work);
  while (!pool.wait()) {
  }
}

void decide(const Model& model, const Features& rows, int threads, const TakeDecisions& take) {
  check(model);
  check(rows);
  if (rows.columns != model.vectors.columns)
    throw BadInput(
        fmt::format("the SVM takes {} features, and the rows have {}", model.vectors.columns, rows.columns));
  const std::vector<int> columns = used_columns(model.setting, rows.columns);
  const bool sparse = model.vectors.is_sparse() || rows.is_sparse();
  decide_rows(model,
              points_of({model.vectors, columns, nullptr, sparse}, consecutive(0, model.vectors.rows())),
              {rows, columns, nullptr, sparse}, consecutive(0, rows.rows()), threads, take);
}

int winner(int classes, const double* decisions) {
  std::vector<int> votes(classes);
  std::size_t pair = 0;
  for (int positive = 0; positive < classes; ++positive) {
    for (int negative = positive + 1; negative < classes; ++negative)
      ++votes[decisions[pair++ * panel_width] > 0 ? positive : negative];
  }
  return static_cast<int>(std::ranges::max_element(votes) - votes.begin());
}

}  // namespace

std::vector<double> decision_values(const Model& model, const Features& rows, int threads) {
  const std::size_t pairs = model.rho.size();
  std::vector<double> values(rows.rows() * pairs);
  decide(model, rows, threads, [&](int row, const double* decisions) {
    for (std::size_t pair = 0; pair < pairs; ++pair)
      values[row * pairs + pair] = decisions[pair * panel_width];
  });
  return values;
}

std::vector<int> predict(const Model& model, const Features& rows, int threads) {
  std::vector<int> classes(rows.rows());
  decide(model, rows, threads,
         [&](int row, const double* decisions) { classes[row] = winner(model.classes(), decisions); });
  return classes;
}

std::vector<int> predict_among(const Model& model, const PointSource& source,
                               std::span<const int> support_rows, std::span<const int> rows) {
  std::vector<int> classes(rows.size());
  decide_rows(model, points_of(source, support_rows), source, rows, 1,
              [&](int row, const double* decisions) { classes[row] = winner(model.classes(), decisions); });
  return classes;
}

}  // namespace brood::svm
