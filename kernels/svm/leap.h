// In a hard problem, two-variable steps zigzag along a narrow valley. The sum of a few dozen of them points
// down it, and the change that they made to the gradients gives its curvature without any kernel value. A
// leap goes to the minimum in the plane of that move and the one before, as conjugate gradients do, or up to
// a bound.
#pragma once

#include "kernels/svm/slots.h"

namespace brood::svm {

template <class Team>
BROOD_TEAM void start_trail(Team& team, int members) {
  const WorkingSet& set = team.set();
  Trail& trail = team.trail();
  for (int slot = team.rank(); slot < members; slot += team.threads()) {
    trail.weights[slot] = set.weights[slot];
    trail.gradients[slot] = set.gradients[slot];
    trail.weight_moves[slot] = trail.gradient_drops[slot] = 0;
  }
}

/// Multiples of the latest move and of the earlier one.
struct Direction {
  double latest = 0;
  double earlier = 0;
};

/// The objective in the plane of the two moves.
struct Plane {
  double latest_slope;
  double earlier_slope;
  double latest_curvature;
  double earlier_curvature;
  double cross_curvature;

  BROOD_SHARED void operator+=(const Plane& other) {
    latest_slope += other.latest_slope;
    earlier_slope += other.earlier_slope;
    latest_curvature += other.latest_curvature;
    earlier_curvature += other.earlier_curvature;
    cross_curvature += other.cross_curvature;
  }

  BROOD_SHARED Direction to_minimum() const {
    if (!(latest_curvature > 0)) return {};
    const double determinant = latest_curvature * earlier_curvature - cross_curvature * cross_curvature;
    if (!(earlier_curvature > 0 && determinant > 1e-6 * latest_curvature * earlier_curvature))
      return {latest_slope / latest_curvature, 0};
    return {(latest_slope * earlier_curvature - earlier_slope * cross_curvature) / determinant,
            (earlier_slope * latest_curvature - latest_slope * cross_curvature) / determinant};
  }
};

template <class Team>
BROOD_TEAM Plane measure_plane(Team& team, int members) {
  const WorkingSet& set = team.set();
  const Trail& trail = team.trail();
  double latest_slope = 0;
  double earlier_slope = 0;
  double latest = 0;
  double earlier = 0;
  double cross = 0;
  BROOD_REORDERABLE(reduction(+ : latest_slope, earlier_slope, latest, earlier, cross))
  for (int slot = team.rank(); slot < members; slot += team.threads()) {
    const double move = set.weights[slot] - trail.weights[slot];
    const double drop = trail.gradients[slot] - set.gradients[slot];
    latest_slope += move * set.levels[slot];
    earlier_slope += trail.weight_moves[slot] * set.levels[slot];
    latest += move * drop;
    earlier += trail.weight_moves[slot] * trail.gradient_drops[slot];
    cross += trail.weight_moves[slot] * drop;
  }
  return total_across(team, Plane{latest_slope, earlier_slope, latest, earlier, cross});
}

/// What a whole leap would do to the weights.
struct Reach {
  double overshoot;  ///< the greatest ratio of a weight's change to its room, and at least 1
  double sum;        ///< of the changes, which only rounding keeps from zero
  double size;       ///< the sum of their magnitudes

  BROOD_SHARED void operator+=(const Reach& other) {
    overshoot = greater(overshoot, other.overshoot);
    sum += other.sum;
    size += other.size;
  }
};

/// How much of the leap the bounds allow: none, if it would magnify rounding errors in the weights' sum.
template <class Team>
BROOD_TEAM double allowed_share(Team& team, const Bounds bounds, int members, Direction direction) {
  const WorkingSet& set = team.set();
  const Trail& trail = team.trail();
  double overshoot = 1;
  double sum = 0;
  double size = 0;
  BROOD_REORDERABLE(reduction(max : overshoot) reduction(+ : sum, size))
  for (int slot = team.rank(); slot < members; slot += team.threads()) {
    const double weight = set.weights[slot];
    const double change =
        direction.latest * (weight - trail.weights[slot]) + direction.earlier * trail.weight_moves[slot];
    const double room = std::abs(bounds.toward(set.members[slot], change) - weight);
    overshoot = greater(std::abs(change) / (room + std::numeric_limits<double>::min()), overshoot);
    sum += change;
    size += std::abs(change);
  }
  const Reach reach = total_across(team, Reach{overshoot, sum, size});
  return reach.overshoot < 1e12 && std::abs(reach.sum) < 1e-9 * reach.size ? 1 / reach.overshoot : 0;
}

/// `reference` is what the set's levels are measured from. Returns the slot that should rise next.
template <class Team>
BROOD_TEAM int leap(Team& team, const Problem& problem, int members, double reference) {
  WorkingSet& set = team.set();
  Trail& trail = team.trail();
  const Bounds bounds = problem.bounds;
  const Direction direction = measure_plane(team, members).to_minimum();
  const double share = allowed_share(team, bounds, members, direction);
  const double latest = share > 0 ? share * direction.latest : 0;
  const double earlier = share > 0 ? share * direction.earlier : 0;
  // A move that ended at a bound cannot be continued.
  const double kept = share == 1 ? 1 : 0;
  int best = std::numeric_limits<int>::min();
  BROOD_REORDERABLE(reduction(max : best))
  for (int slot = team.rank(); slot < members; slot += team.threads()) {
    const double move = set.weights[slot] - trail.weights[slot];
    const double drop = trail.gradients[slot] - set.gradients[slot];
    const double change = latest * move + earlier * trail.weight_moves[slot];
    const double further_drop = latest * drop + earlier * trail.gradient_drops[slot];
    const double bound = bounds.toward(set.members[slot], change);
    const bool arrives = std::abs(change) * (1 + 1e-12) >= std::abs(bound - set.weights[slot]);
    const double weight = arrives ? bound : set.weights[slot] + change;
    place_weight(bounds, set, slot, weight);
    trail.weights[slot] = weight;
    trail.gradients[slot] = set.gradients[slot] -= further_drop;
    trail.weight_moves[slot] = kept * (move + change);
    trail.gradient_drops[slot] = kept * (drop + further_drop);
    set.levels[slot] = static_cast<float>(set.gradients[slot] - reference);
    best = greater(best, ordered_key_of(set.levels[slot], set.rise_tags[slot]));
  }
  team.maximise(best);
  return slot_of(best);
}

}  // namespace brood::svm
