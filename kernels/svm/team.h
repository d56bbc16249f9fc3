// The solver is written once, for a team of threads that work on one problem: a block on a GPU, and a single
// thread on a CPU, whose compiler turns the loops into vector instructions. All threads take the same path,
// and see the same results of the calls below. A device supplies the team:
//
//   rank(), threads()      this thread, and their number, a power of two
//   sync()                 a barrier
//   share(value)           every thread's value, of up to 40 bytes, valid until the next share; also a
//   barrier maximise(keys...)      replaces each int with the greatest of any thread; also a barrier
//   increment(counter)     atomically
//   set(), trail()         its WorkingSet and its Trail
//   diagonal(row)          K(row, row)
//   begin_round(size)      after the members change
//   row(slot, fetched)     kernel values between one member and all, kept for the round. Unless `fetched`,
//                          each thread first writes those of the slots that it owns
//   subtract_changes(n)    takes change · K(changed row, ·) from every gradient of the problem, in order
#pragma once

#include <cstdint>

#include "kernels/svm/formula.h"
#include "kernels/svm/problem.h"

#ifdef __CUDACC__
#define BROOD_TEAM __device__ __forceinline__
#define BROOD_UNALIASED  // would allow loads that miss what the block has written
#define BROOD_REORDERABLE(clauses)
#else
#define BROOD_TEAM inline
#define BROOD_UNALIASED __restrict
/// Lets the next loop keep its sums in a vector's lanes.
#define BROOD_REORDERABLE(clauses) _Pragma(BROOD_QUOTED(omp simd clauses))
#define BROOD_QUOTED(words) #words
#endif

namespace brood::svm {

/// Slots are padded to this with members that cannot move, so that vector loops have no remainder.
inline constexpr int slot_multiple = 8;
inline constexpr int histogram_bins = 128;

/// The rows that one round optimises, each in a slot.
struct WorkingSet {
  double gradients[most_members];
  double weights[most_members];
  float levels[most_members];  ///< gradients less a nearby reference, precise enough to choose by
  float diagonal[most_members];
  int rise_tags[most_members];  ///< the slot's number, with the sign bit set if it cannot rise
  int fall_tags[most_members];
  int members[most_members];
  bool fetched[most_members];
  int histograms[2][histogram_bins];

  // Between rounds, two of the arrays list the weights that have changed.
  BROOD_SHARED int* changed_rows() { return rise_tags; }
  BROOD_SHARED double* changes() { return gradients; }
};

BROOD_SHARED int padded_slots(int size) { return (size + slot_multiple - 1) & -slot_multiple; }

/// A thread's part of 0 … count − 1, for work that goes in order.
struct Stretch {
  int first;
  int end;
};

template <class Team>
BROOD_TEAM Stretch stretch_of(const Team& team, int count) {
  const int length = (count + team.threads() - 1) / team.threads();
  return {lesser(team.rank() * length, count), lesser((team.rank() + 1) * length, count)};
}

/// Adds up the threads' values with +=, in their order.
template <class Team, class T>
BROOD_TEAM T total_across(Team& team, T value) {
  const auto add_up = [&](int first, int count) {
    const T* values = team.share(value) + first;
    value = values[0];
    for (int index = 1; index < count; ++index) value += values[index];
  };
  const int groups = lesser(team.threads(), 16);
  const int group_threads = team.threads() / groups;
  add_up(team.rank() % groups * group_threads, group_threads);
  add_up(0, groups);
  return value;
}

template <class T>
struct Sums {
  T before{};  ///< of the threads of lower rank
  T total{};
};

template <class Team, class T>
BROOD_TEAM Sums<T> sum_across(Team& team, T value) {
  const T* values = team.share(value);
  Sums<T> sums;
  for (int thread = 0; thread < team.threads(); ++thread) {
    if (thread == team.rank()) sums.before = sums.total;
    sums.total += values[thread];
  }
  return sums;
}

}  // namespace brood::svm
