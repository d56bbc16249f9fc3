// Sequential minimal optimisation of a working set, with the second-order choice of Fan, Chen and Lin (2005).
#pragma once

#include <cmath>

#include "kernels/svm/leap.h"

namespace brood::svm {

/// Stands in for a curvature that rounding has made zero or negative.
inline constexpr float least_curvature = 1e-12F;

/// Fills the members' slots, and returns the one that should rise first.
template <class Team>
BROOD_TEAM int load_members(Team& team, const Problem& problem, int size, double lowest_gradient) {
  WorkingSet& set = team.set();
  int best = -1;
  for (int slot = team.rank(); slot < padded_slots(size); slot += team.threads()) {
    if (slot >= size) set.members[slot] = 0;
    const int row = set.members[slot];
    place_weight(problem.bounds, set, slot, problem.variables.weights[row]);
    if (slot >= size) set.rise_tags[slot] = set.fall_tags[slot] = tag_of(slot, false);
    set.gradients[slot] = problem.variables.gradients[row];
    set.levels[slot] = static_cast<float>(set.gradients[slot] - lowest_gradient);
    set.diagonal[slot] = team.diagonal(row);
    set.fetched[slot] = false;
    best = greater(best, key_of(set.levels[slot], set.rise_tags[slot]));
  }
  team.maximise(best);
  team.begin_round(size);
  return slot_of(best);
}

struct Partner {
  int slot;   ///< whose fall would gain most; −1 if there is none
  float gap;  ///< from the rising slot's gradient down to the lowest that can fall
};

template <class Team>
BROOD_TEAM Partner choose_partner(Team& team, int slots, int rising,
                                  const float* BROOD_UNALIASED rising_row) {
  const WorkingSet& set = team.set();
  const float top = set.levels[rising];
  const float own_diagonal = set.diagonal[rising];
  int best = -1;
  int widest = 0;
  for (int slot = team.rank(); slot < slots; slot += team.threads()) {
    const float slope = top - set.levels[slot];
    const float curvature =
        greater(own_diagonal + set.diagonal[slot] - 2 * rising_row[slot], least_curvature);
    const float gain = slope * std::abs(slope) / curvature;
    best = greater(best, key_of(gain, set.fall_tags[slot]));
    widest = greater(widest, std::bit_cast<int>(slope) | set.fall_tags[slot]);
  }
  team.maximise(best, widest);
  return {best < 0 ? -1 : slot_of(best), std::bit_cast<float>(widest)};
}

/// Weight moves from the falling slot to the rising one.
struct Step {
  double length;
  double risen_weight;
  double fallen_weight;
  double fallen_gradient;
};

/// Goes to the minimum, or up to a bound.
BROOD_SHARED Step two_variable_step(const Problem& problem, const WorkingSet& set, int rising, int falling,
                                    double between) {
  const double slope = set.gradients[rising] - set.gradients[falling];
  const double fallen_curvature = set.diagonal[falling] - between;
  const double curvature =
      greater<double>(set.diagonal[rising] - between + fallen_curvature, least_curvature);
  const double upper = problem.bounds.upper(set.members[rising]);
  const double lower = problem.bounds.lower(set.members[falling]);
  const double room_above = upper - set.weights[rising];
  const double room_below = set.weights[falling] - lower;
  const double length = lesser(slope / curvature, lesser(room_above, room_below));
  return {length, length == room_above ? upper : set.weights[rising] + length,
          length == room_below ? lower : set.weights[falling] - length,
          set.gradients[falling] + length * fallen_curvature};
}

/// Updates the members' gradients, and returns the slot that should rise next. The slot that has just fallen
/// can rise, so no lower gradient matters.
template <class Team>
BROOD_TEAM int follow_step(Team& team, int slots, const Step& step, int fallen,
                           const float* BROOD_UNALIASED rising_row,
                           const float* BROOD_UNALIASED falling_row) {
  WorkingSet& set = team.set();
  int best = -1;
  for (int slot = team.rank(); slot < slots; slot += team.threads()) {
    const double gradient = set.gradients[slot] - step.length * (rising_row[slot] - falling_row[slot]);
    const auto level = static_cast<float>(gradient - step.fallen_gradient);
    set.gradients[slot] = gradient;
    set.levels[slot] = level;
    best = greater(best, key_of(level, set.rise_tags[slot]));
  }
  team.maximise(best);
  return best < 0 ? fallen : slot_of(best);
}

inline constexpr int steps_between_leaps = 64;

struct RoundPlan {
  int size;
  int most_iterations;
  double target_gap;
  bool leaps;
};

/// Changes the working set alone. Returns the number of steps.
template <class Team>
BROOD_TEAM int optimise(Team& team, const Problem& problem, const RoundPlan& plan, double lowest_gradient) {
  WorkingSet& set = team.set();
  const int slots = padded_slots(plan.size);
  const auto owns = [&](int slot) { return (slot & (team.threads() - 1)) == team.rank(); };
  int rising = load_members(team, problem, plan.size, lowest_gradient);
  if (plan.leaps) start_trail(team, plan.size);
  int iterations = 0;
  int until_leap = steps_between_leaps;
  for (; iterations < plan.most_iterations; ++iterations) {
    const float* rising_row = team.row(rising, set.fetched[rising]);
    const Partner partner = choose_partner(team, slots, rising, rising_row);
    const int falling = partner.slot;
    if (falling < 0 || partner.gap < plan.target_gap) break;
    const float* falling_row = team.row(falling, set.fetched[falling]);
    const Step step = two_variable_step(problem, set, rising, falling, rising_row[falling]);
    if (!(step.length > 0)) break;
    team.sync();
    if (owns(rising)) {
      place_weight(problem.bounds, set, rising, step.risen_weight);
      set.fetched[rising] = true;
    }
    if (owns(falling)) {
      place_weight(problem.bounds, set, falling, step.fallen_weight);
      set.fetched[falling] = true;
    }
    rising = follow_step(team, slots, step, falling, rising_row, falling_row);
    if (plan.leaps && --until_leap == 0) {
      rising = leap(team, problem, plan.size, step.fallen_gradient);
      until_leap = steps_between_leaps;
    }
  }
  return iterations;
}

}  // namespace brood::svm
