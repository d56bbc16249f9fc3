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

/// Both write rows × rows.
void enqueue_products(const Site& site, const KernelValues& values, double* products);
void enqueue_matrix(const Site& site, const KernelValues& values, float* matrix);

struct SvmTask {
  svm::Problem problem;
  KernelValues values;
  svm::Progress progress;
  float microseconds = 0;  ///< a rough estimate of what the last launch spent on it
};

/// Each block takes tasks in turn and does rounds of each, until it ends or has had its part of the block's
/// time.
struct SvmLaunch {
  SvmTask* tasks = nullptr;
  int task_count = 0;
  int blocks = 0;
  int largest_pair = 0;
  float microseconds = 0;
  float* member_values = nullptr;  ///< `member_floats` for each block
  svm::Trail* trails = nullptr;    ///< one for each block
};

/// How many the card runs at once.
int svm_blocks(const Hardware& hardware);
void enqueue(const Site& site, const SvmLaunch& solves);

}  // namespace brood::cuda
