// Chooses a round's working set: the rows that violate the conditions of the optimum most.
#pragma once

#include "kernels/svm/team.h"

namespace brood::svm {

/// The highest gradient of a weight that can rise, the lowest of one that can fall, and their first rows.
struct Extremes {
  double top = -std::numeric_limits<double>::infinity();
  double bottom = std::numeric_limits<double>::infinity();
  int top_row = -1;
  int bottom_row = -1;

  BROOD_SHARED double gap() const { return top - bottom; }

  BROOD_SHARED void operator+=(const Extremes& later) {
    if (later.top > top) {
      top = later.top;
      top_row = later.top_row;
    }
    if (later.bottom < bottom) {
      bottom = later.bottom;
      bottom_row = later.bottom_row;
    }
  }
};

/// 0 if the row has that freedom, and otherwise more than any gradient. A branch would be mispredicted.
BROOD_SHARED double handicap(std::uint8_t freedoms, std::uint8_t wanted) {
  constexpr auto infinity = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
  return std::bit_cast<double>(infinity & (std::uint64_t{(freedoms & wanted) != 0} - 1));
}

BROOD_SHARED Extremes extremes_of(const Variables& variables, Stretch rows) {
  Extremes extremes;
  for (int row = rows.first; row < rows.end; ++row) {
    const double gradient = variables.gradients[row];
    const std::uint8_t freedoms = variables.freedoms[row];
    extremes += {gradient - handicap(freedoms, can_rise), gradient + handicap(freedoms, can_fall), row, row};
  }
  return extremes;
}

template <class Team>
BROOD_TEAM Extremes find_extremes(Team& team, const Problem& problem) {
  return total_across(team, extremes_of(problem.variables, stretch_of(team, problem.rows.count)));
}

/// How far a row's gradient lies from each extreme, in bins; `histogram_bins` if it is no candidate.
struct Distances {
  int rising;
  int falling;
};

BROOD_SHARED Distances distances_of(const Variables& variables, const Extremes& extremes,
                                    double bins_per_unit, int row) {
  const double gradient = variables.gradients[row];
  const auto bin = [&](double distance, std::uint8_t wanted) {
    const double bins = (distance + handicap(variables.freedoms[row], wanted)) * bins_per_unit;
    return static_cast<int>(lesser<double>(bins, histogram_bins));
  };
  return {bin(extremes.top - gradient, can_rise), bin(gradient - extremes.bottom, can_fall)};
}

/// All rows of the bins before `bin` are taken, and the first `room` rows of that one.
struct Cut {
  int bin;
  int room;
};

BROOD_SHARED Cut cut_of(const int* histogram, int quota) {
  Cut cut{0, quota};
  while (cut.bin < histogram_bins - 1 && histogram[cut.bin] < cut.room) cut.room -= histogram[cut.bin++];
  return cut;
}

/// Rows that are taken for sure, and those in the bin of either cut.
struct Tally {
  int sure = 0;
  int rising = 0;
  int falling = 0;

  BROOD_SHARED void operator+=(const Tally& other) {
    sure += other.sure;
    rising += other.rising;
    falling += other.falling;
  }
};

/// Lists up to `limit` members in the order of their rows, half from each end, and returns their number. Both
/// extremes are among them.
template <class Team>
BROOD_TEAM int choose_members(Team& team, const Problem& problem, const Extremes& extremes, int limit) {
  // Rows beyond this share of the gap from an extreme are unlikely to move before the round ends.
  constexpr double reach = 0.8;
  const double bins_per_unit = histogram_bins / (reach * extremes.gap());
  const Variables variables = problem.variables;
  const Stretch rows = stretch_of(team, problem.rows.count);
  WorkingSet& set = team.set();

  for (int bin = team.rank(); bin < histogram_bins; bin += team.threads())
    set.histograms[0][bin] = set.histograms[1][bin] = 0;
  team.sync();
  for (int row = rows.first; row < rows.end; ++row) {
    const Distances distances = distances_of(variables, extremes, bins_per_unit, row);
    if (distances.rising < histogram_bins) team.increment(set.histograms[0][distances.rising]);
    if (distances.falling < histogram_bins) team.increment(set.histograms[1][distances.falling]);
  }
  team.sync();
  const Cut rising = cut_of(set.histograms[0], limit / 2 - 1);
  const Cut falling = cut_of(set.histograms[1], limit / 2 - 1);

  const auto taken = [&](const Tally& tally) {
    return tally.sure + lesser(tally.rising, rising.room) + lesser(tally.falling, falling.room);
  };
  const auto walk = [&](Tally tally, bool write) {
    for (int row = rows.first; row < rows.end; ++row) {
      const Distances distances = distances_of(variables, extremes, bins_per_unit, row);
      if (distances.rising > rising.bin && distances.falling > falling.bin) continue;
      const int slot = taken(tally);
      if (distances.rising < rising.bin || distances.falling < falling.bin || row == extremes.top_row ||
          row == extremes.bottom_row) {
        ++tally.sure;
      } else {
        ++(distances.rising == rising.bin ? tally.rising : tally.falling);
      }
      if (write && taken(tally) > slot) set.members[slot] = row;
    }
    return tally;
  };
  if (team.threads() == 1) return taken(walk({}, true));
  const Sums<Tally> tallies = sum_across(team, walk({}, false));
  walk(tallies.before, true);
  team.sync();
  return taken(tallies.total);
}

}  // namespace brood::svm
