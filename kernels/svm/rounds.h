// A solve is a series of rounds. Each chooses a working set, optimises it, and brings every row's gradient up
// to date in double. Convergence is judged on those gradients, never on the working set's.
#pragma once

#include "kernels/svm/selection.h"
#include "kernels/svm/smo.h"

namespace brood::svm {

// A round ends when its own gap has shrunk so far, or after so many steps.
inline constexpr double gap_left_by_a_round = 0.1;
inline constexpr int steps_a_member = 50;

/// Gives the first `size` members the weights in their slots.
template <class Team>
BROOD_TEAM void commit(Team& team, const Problem& problem, int size) {
  WorkingSet& set = team.set();
  const Variables variables = problem.variables;
  const Stretch slots = stretch_of(team, size);
  team.sync();
  int changed = 0;
  for (int slot = slots.first; slot < slots.end; ++slot)
    changed += set.weights[slot] != variables.weights[set.members[slot]] ? 1 : 0;
  const Sums<int> sums = sum_across(team, changed);
  for (int slot = slots.first, place = sums.before; slot < slots.end; ++slot) {
    const int row = set.members[slot];
    const double weight = set.weights[slot];
    if (weight == variables.weights[row]) continue;
    set.changed_rows()[place] = row;
    set.changes()[place++] = weight - variables.weights[row];
    variables.weights[row] = weight;
    variables.freedoms[row] = problem.held_out(row) ? 0 : problem.bounds.freedom(row, weight);
  }
  team.sync();
  team.subtract_changes(sums.total);
  team.sync();
}

/// From the seed if `warm`, and otherwise from zero.
template <class Team>
BROOD_TEAM void reset(Team& team, const Problem& problem, bool warm) {
  const Variables variables = problem.variables;
  for (int row = team.rank(); row < problem.rows.count; row += team.threads()) {
    const double weight = warm ? problem.seed.weights[row] : 0;
    variables.weights[row] = weight;
    variables.gradients[row] = warm ? problem.seed.gradients[row] : problem.rows.label(row);
    variables.freedoms[row] = problem.held_out(row) ? 0 : problem.bounds.freedom(row, weight);
  }
  team.sync();
}

/// Commits revise(row) as each row's weight. Before each stretch of a thread's rows it calls
/// prepare(stretch).
template <class Team, class Prepare, class Revise>
BROOD_TEAM void revise_weights(Team& team, const Problem& problem, Prepare prepare, Revise revise) {
  WorkingSet& set = team.set();
  for (int first = 0; first < problem.rows.count; first += most_members) {
    const int size = lesser(problem.rows.count - first, most_members);
    const Stretch slots = stretch_of(team, size);
    prepare(Stretch{first + slots.first, first + slots.end});
    for (int slot = slots.first; slot < slots.end; ++slot) {
      set.members[slot] = first + slot;
      set.weights[slot] = revise(first + slot);
    }
    commit(team, problem, size);
  }
}

/// Adds `excess` to the weights that have all the freedoms in `needed`, filling one after another. Returns
/// what they had no room for.
template <class Team>
BROOD_TEAM double pour(Team& team, const Problem& problem, double excess, std::uint8_t needed) {
  // Rounding must not leave a weight just off its bound, where it would count as free and decide rho.
  const double crumb = 1e-10 * lesser(problem.bounds.positive_cost, problem.bounds.negative_cost);
  if (std::abs(excess) <= crumb) return 0;
  const Variables variables = problem.variables;
  const auto bound = [&](int row) { return problem.bounds.toward(row, excess); };
  const auto room = [&](int row) {
    return (variables.freedoms[row] & needed) == needed ? std::abs(bound(row) - variables.weights[row]) : 0;
  };
  double left = std::abs(excess);
  double left_here = 0;
  revise_weights(
      team, problem,
      [&](Stretch rows) {
        double own_room = 0;
        for (int row = rows.first; row < rows.end; ++row) own_room += room(row);
        const Sums<double> rooms = sum_across(team, own_room);
        left_here = left - rooms.before;
        left -= rooms.total;
      },
      [&](int row) {
        const double offered = left_here;
        left_here -= room(row);
        if (room(row) == 0 || offered <= crumb) return variables.weights[row];
        return left_here >= -crumb ? bound(row) : variables.weights[row] + std::copysign(offered, excess);
      });
  return std::copysign(greater(left, 0.0), excess);
}

/// Takes the held-out rows' weights out of the seed, and gives their sum to other rows, free ones first.
template <class Team>
BROOD_TEAM void start_warm(Team& team, const Problem& problem) {
  reset(team, problem, true);
  double removed = 0;
  revise_weights(
      team, problem, [](Stretch) {},
      [&](int row) {
        const double weight = problem.variables.weights[row];
        if (!problem.held_out(row)) return weight;
        removed += weight;
        return 0.0;
      });
  double excess = total_across(team, removed);
  const std::uint8_t direction = excess > 0 ? can_rise : can_fall;
  for (int pass = 0; pass < 2; ++pass)
    excess = pour(team, problem, excess, pass == 0 ? can_rise | can_fall : direction);
}

/// Easy problems move each weight once or twice, and do best with small working sets. Hard ones need all
/// their free weights in one set, and they show themselves by their iterations.
BROOD_SHARED int member_limit(const Problem& problem, std::int64_t iterations) {
  const std::int64_t wanted = 128 + problem.rows.count / 32 + iterations / 6;
  return static_cast<int>(lesser<std::int64_t>(wanted, most_members));
}

/// Does one round, or finds that the solve has ended.
template <class Team>
BROOD_TEAM void advance(Team& team, const Problem& problem, Progress& progress) {
  if (progress.stage == Stage::fresh && problem.seed.weights != nullptr) {
    start_warm(team, problem);
    progress.stage = Stage::warm;
  } else if (progress.stage == Stage::fresh ||
             (progress.stage == Stage::warm && progress.iterations >= problem.iteration_cap)) {
    // Short of convergence, weights that began at the seed still know of the held-out rows.
    reset(team, problem, false);
    progress = {Stage::cold, 0, progress.iterations};
  }

  const Extremes extremes = find_extremes(team, problem);
  if (extremes.gap() < problem.tolerance || progress.iterations >= problem.iteration_cap) {
    progress.stage = extremes.gap() < problem.tolerance ? Stage::converged : Stage::capped;
    return;
  }
  const std::int64_t experience =
      progress.iterations + (progress.stage == Stage::warm ? problem.seed_iterations : 0);
  const int size = choose_members(team, problem, extremes, member_limit(problem, experience));
  const RoundPlan plan{
      .size = size,
      .most_iterations = static_cast<int>(
          lesser<std::int64_t>(steps_a_member * size, problem.iteration_cap - progress.iterations)),
      // A little below the tolerance, or rounding in the working set would call for many last rounds.
      .target_gap = greater(gap_left_by_a_round * extremes.gap(), 0.9 * problem.tolerance),
      .leaps = experience > problem.rows.count};
  // A round that rounding has stalled counts too, so that the cap ends the solve.
  progress.iterations += greater(optimise(team, problem, plan, extremes.bottom), 1);
  commit(team, problem, size);
}

}  // namespace brood::svm
