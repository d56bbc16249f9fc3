// A training set on the card, and what each setting makes of it.
#pragma once

#include "engine/cuda/svm/device_array.h"
#include "engine/svm/backend.h"
#include "kernels/cuda/svm.h"

namespace brood::svm {

/// Keeps alive what `values` points to, but for the set's own arrays.
struct CardSetting {
  cuda::KernelValues values;
  DeviceArray<int> columns;
  DeviceArray<double> norms;
  DeviceArray<float> matrix;  ///< null if values are computed at each use
};

/// Stays from batch to batch.
class CardSet {
 public:
  explicit CardSet(ArrayStream& stream) : stream_(stream) {}

  /// Of the set, without inner products.
  static std::int64_t bytes(const SortedSet& set);
  /// The most that a setting takes, without a matrix.
  static std::int64_t setting_bytes(const SortedSet& set);
  static std::int64_t matrix_bytes(const SortedSet& set);

  /// Uploads the set if this is its first batch, and keeps its inner products if they are wanted and fit
  /// `most_product_bytes`. Returns what they take.
  std::int64_t prepare(const Batch& batch, std::int64_t most_product_bytes);

  /// Waits for the stream if the setting has a mask. A matrix is only allocated: see `fill_matrix`.
  CardSetting open(const SortedSet& set, const Setting& setting, bool with_matrix);
  /// Only enqueues.
  void fill_matrix(const CardSetting& setting);

 private:
  CardSetting upload_columns(const SortedSet& set, const std::vector<int>& columns);

  ArrayStream& stream_;
  DeviceArray<double> features_;
  DeviceArray<double> products_;
  CardSetting unmasked_;
};

}  // namespace brood::svm
