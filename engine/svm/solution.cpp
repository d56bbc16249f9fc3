#include "engine/svm/solution.h"

#include <algorithm>

#include "engine/svm/voting.h"
#include "kernels/svm/selection.h"

namespace brood::svm {
namespace {

/// Free rows lie on the margin, which fixes rho. With none it is the middle of the range that the others
/// allow.
double rho_of(const Problem& problem) {
  double sum = 0;
  int free_rows = 0;
  for (int row = 0; row < problem.rows.count; ++row) {
    if (problem.variables.freedoms[row] != (can_rise | can_fall)) continue;
    sum += problem.variables.gradients[row];
    ++free_rows;
  }
  if (free_rows > 0) return -sum / free_rows;
  const Extremes extremes = extremes_of(problem.variables, {0, problem.rows.count});
  if (extremes.top_row < 0) return 1;
  if (extremes.bottom_row < 0) return -1;
  return -(extremes.top + extremes.bottom) / 2;
}

/// A model whose vectors are not copied, but named as rows of the set.
struct Outline {
  Model model;
  std::vector<int> support_rows;
};

Outline outline_of(const SortedSet& set, const Setting& setting, std::span<const Solution> solutions) {
  Outline outline{{.setting = setting, .counts = std::vector<int>(set.classes())}};
  Model& model = outline.model;
  std::vector<bool> supports(set.labels.size());
  for (const Solution& solution : solutions) {
    for (const int row : solution.support_rows) supports[row] = true;
  }
  std::vector<std::size_t> places(set.labels.size());
  for (int row = 0; row < std::ssize(supports); ++row) {
    if (!supports[row]) continue;
    places[row] = outline.support_rows.size();
    outline.support_rows.push_back(row);
    ++model.counts[set.labels[row]];
  }

  const std::size_t count = outline.support_rows.size();
  model.coefficients.resize((set.classes() - 1) * count);
  for (std::size_t index = 0; index < solutions.size(); ++index) {
    const Solution& solution = solutions[index];
    const ClassPair& pair = set.pairs[index];
    for (std::size_t support = 0; support < solution.support_rows.size(); ++support) {
      const int row = solution.support_rows[support];
      const int rival = set.labels[row] == pair.positive ? pair.negative - 1 : pair.positive;
      model.coefficients[rival * count + places[row]] = solution.coefficients[support];
    }
    model.rho.push_back(solution.rho);
  }
  return outline;
}

}  // namespace

Solution::Solution(const Problem& problem) : rho(rho_of(problem)) {
  for (int row = 0; row < problem.rows.count; ++row) {
    const double label = problem.rows.label(row);
    const double weight = problem.variables.weights[row];
    const double gradient = problem.variables.gradients[row];
    if (weight != 0) {
      support_rows.push_back(problem.rows.in_set(row));
      coefficients.push_back(weight);
      objective -= weight * (label + gradient) / 2;
    } else if (problem.held_out(row) && (label - gradient - rho > 0) != (label > 0)) {
      lost_rows.push_back(problem.rows.in_set(row));
    }
  }
}

Model assemble_model(const SortedSet& set, const Setting& setting, std::span<const Solution> solutions) {
  Outline outline = outline_of(set, setting, solutions);
  outline.model.vectors =
      set.features.select(outline.support_rows, used_columns(setting, set.features.columns));
  return std::move(outline.model);
}

// The solves have already decided each row's own pairs. A class that wins all of those wins the vote, so only
// the other rows, and only among three classes or more, need the whole model.
void predict_fold(const Batch& batch, int setting, int fold, std::span<const Solution> solutions,
                  const double* products, std::span<int> predictions) {
  const SortedSet& set = batch.set;
  std::vector<bool> lost(set.labels.size());
  for (const Solution& solution : solutions) {
    for (const int row : solution.lost_rows) lost[row] = true;
  }
  std::vector<int> open_rows;
  for (int row = 0; row < std::ssize(lost); ++row) {
    if (batch.folds[row] != fold) continue;
    if (!lost[row] || set.classes() == 2) {
      predictions[set.given_rows[row]] = lost[row] ? 1 - set.labels[row] : set.labels[row];
    } else {
      open_rows.push_back(row);
    }
  }
  if (open_rows.empty()) return;
  const Outline outline = outline_of(set, batch.settings[setting], solutions);
  const std::vector<int> columns = used_columns(batch.settings[setting], set.features.columns);
  const std::vector<int> classes = predict_among(
      outline.model, {set.features, columns, batch.uses_all_columns(setting) ? products : nullptr},
      outline.support_rows, open_rows);
  for (std::size_t index = 0; index < classes.size(); ++index)
    predictions[set.given_rows[open_rows[index]]] = classes[index];
}

}  // namespace brood::svm
