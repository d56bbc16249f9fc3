#include "kernels/svm/cpu/core_solver.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/simd.h"
#include "kernels/svm/cpu/large_array.h"
#include "kernels/svm/rounds.h"

namespace brood::svm {
namespace {

/// The team of team.h, of one thread.
struct LoneThread {
  WorkingSet& working_set;
  Trail& working_trail;
  float* member_values;
  KernelMatrix& matrix;
  KernelMatrix::Reader& reader;
  double* gradients;
  const std::atomic<bool>& stop;
  std::ptrdiff_t pitch = 0;
  alignas(double) std::array<std::byte, 40> shared{};

  static constexpr int rank() { return 0; }
  static constexpr int threads() { return 1; }
  static void sync() {}
  template <class T>
  const T* share(const T& value) {
    static_assert(sizeof(T) <= sizeof(shared));
    return new (shared.data()) T(value);
  }
  static void maximise(auto&... /*keys*/) {}
  static void increment(int& counter) { ++counter; }

  WorkingSet& set() const { return working_set; }
  Trail& trail() const { return working_trail; }
  float diagonal(int row) const { return matrix.diagonal(row); }
  void begin_round(int size) {
    pitch = member_pitch(size);
    reader.select(matrix, std::span(working_set.members, padded_slots(size)));
  }
  const float* row(int slot, bool fetched) const {
    float* values = member_values + slot * pitch;
    if (!fetched) reader.gather(working_set.members[slot], values);
    return values;
  }
  void subtract_changes(int count) const {
    reader.subtract(matrix, std::span(working_set.changed_rows(), count), working_set.changes(), gradients,
                    stop);
  }
};

}  // namespace

CoreSolver::CoreSolver(int rows)
    : set_(large_array<WorkingSet>(1)),
      trail_(large_array<Trail>(1)),
      member_values_(large_array<float>(member_floats(rows))) {}

std::int64_t CoreSolver::bytes(const Features& features, int rows) {
  return sizeof(WorkingSet) + sizeof(Trail) + member_floats(rows) * sizeof(float) +
         KernelMatrix::bytes(features, std::min(rows, most_members));
}

Progress CoreSolver::solve(const Problem& problem, KernelMatrix& matrix, const std::atomic<bool>& stop) {
  Progress progress;
  cpu::vectorised([&, problem](auto /*width*/) {
    LoneThread team{*set_, *trail_, member_values_.get(), matrix, reader_, problem.variables.gradients, stop};
    while (!progress.ended() && !stop) advance(team, problem, progress);
  });
  return stop ? Progress{} : progress;
}

}  // namespace brood::svm
