// The SVM solver's kernels. All pointers are to device memory.
#pragma once

#include "kernels/cuda/runtime.h"
#include "kernels/svm/kernel.h"
#include "kernels/svm/problem.h"

namespace brood::cuda {

/// Where one setting's kernel values come from. All sources give the same bits.
struct KernelValues {
  svm::Kernel kernel;
  int rows = 0;                      ///< of the set
  int depth = 0;                     ///< the number of `columns`
  const int* columns = nullptr;      ///< that the setting uses
  const double* features = nullptr;  ///< column after column
  const double* norms = nullptr;
  const double* products = nullptr;  ///< rows × rows, if stored
  const float* matrix = nullptr;     ///< rows × rows, if stored
};

/// Both write rows × rows, and read no stored matrix.
void enqueue_products(const Site& site, const KernelValues& values, double* products);
void enqueue_matrix(const Site& site, const KernelValues& values, float* matrix);

struct SvmTask {
  svm::Problem problem;
  KernelValues values;
  svm::Progress progress;
  float cycles = 0;  ///< that the launch spent on it
};

/// Each block takes the next task that none has taken, and does rounds until that ends. It stops after the
/// round in which its `cycles` run out. Neither the block nor the clock changes a task's bits.
struct SvmLaunch {
  SvmTask* tasks = nullptr;
  int task_count = 0;
  int* tasks_taken = nullptr;
  int blocks = 0;
  int largest_pair = 0;
  std::uint64_t cycles = 0;
  float* member_values = nullptr;  ///< `member_floats` for each block
  svm::Trail* trails = nullptr;    ///< one for each block
};

/// How many the card runs at once.
int svm_blocks(const Hardware& hardware);
void enqueue(const Site& site, const SvmLaunch& solves);

}  // namespace brood::cuda
