#pragma once

#include <vector>

#include "engine/cuda/svm/device_array.h"
#include "engine/stopwatch.h"
#include "kernels/cuda/svm.h"

namespace brood::svm {

/// How far a problem has come, and its share of the time so far.
struct Part {
  Progress progress;
  double seconds = 0;
};

/// Runs the solver's kernel, one launch at a time, and owns its blocks' working memory. Its end waits for a
/// launch that is under way.
class Launcher {
 public:
  /// So many that the blocks do not run out of easy problems within a slice.
  static constexpr int tasks_a_block = 32;
  static std::int64_t block_bytes(int largest_pair);

  Launcher(ArrayStream& stream, int blocks, int largest_pair);

  int capacity() const { return blocks_ * tasks_a_block; }
  bool full() const { return std::ssize(tasks_) == capacity(); }
  /// Blocks take problems in this order. `part` must stay in place until `finish`.
  void add(const Problem& problem, const cuda::KernelValues& values, Part& part);
  /// Returns at once. A `brief` launch ends sooner, for the sake of problems that wait to be added.
  void start(bool brief);
  /// Waits, and brings the parts up to date.
  void finish();

 private:
  ArrayStream& stream_;
  int blocks_;
  int largest_pair_;
  DeviceArray<float> member_values_;
  DeviceArray<Trail> trails_;
  DeviceArray<int> tasks_taken_;
  DeviceArray<cuda::SvmTask> device_tasks_;
  std::vector<cuda::SvmTask> tasks_;
  std::vector<Part*> parts_;
  Stopwatch since_start_;
};

}  // namespace brood::svm
