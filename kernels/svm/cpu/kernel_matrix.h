// The kernel values of one pair of classes under one setting, computed on demand and shared by all folds.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/svm/cpu/points.h"
#include "kernels/svm/problem.h"

namespace brood::svm {

/// Any number of threads may use it, each through a Reader. Rows that find no room in the cache are computed
/// again at each use, to the same bits.
class KernelMatrix {
 public:
  /// If `sparing`, a row is cached only once it has come back, as it is anyway where room is short.
  KernelMatrix(const Kernel& kernel, const PointSource& source, PairRows rows, std::span<float> cache,
               bool sparing = false);

  static std::int64_t cache_floats(int rows) { return std::int64_t{rows} * whole_panels(rows); }
  /// Of a matrix without its cache, and at most of a Reader.
  static std::int64_t bytes(const Features& features, int rows);

  float diagonal(int row) const { return diagonal_[row]; }

  class Reader {
   public:
    /// Chooses the rows that `gather` gives values for. Both arguments must last while it is used.
    void select(KernelMatrix& matrix, std::span<const int> members);
    /// Writes K(row, member) for each member, and anything up to a whole panel.
    void gather(int row, float* values);
    /// Takes Σ change · K(row, ·) from the gradients. Gives up part way once `stop` is set.
    void subtract(KernelMatrix& matrix, std::span<const int> rows, const double* changes, double* gradients,
                  const std::atomic<bool>& stop);

   private:
    struct Line {
      int row = 0;
      const float* cached = nullptr;
      float* claimed = nullptr;  ///< its place in the cache, if this reader is to fill it
    };

    void compute(const KernelMatrix& matrix, std::span<const Line> group, int first, int width,
                 const float** values);

    KernelMatrix* matrix_ = nullptr;
    std::span<const int> members_;
    bool members_packed_ = false;
    std::vector<int> member_rows_;  ///< in the set
    Points member_points_;
    std::vector<Line> lines_;
    std::vector<double> products_;
    std::vector<float> values_;
  };

 private:
  const float* cached(int row) const { return places_[row].load(std::memory_order_acquire); }
  /// Counts a use of a row that is not cached. Returns a place for it, if it has earned one.
  float* claim(int row);

  Kernel kernel_;
  PointSource source_;
  PairRows rows_;
  Points points_;
  std::vector<float> diagonal_;
  std::span<float> cache_;
  int uses_to_enter_;
  std::atomic<std::size_t> cache_taken_ = 0;
  std::vector<std::atomic<const float*>> places_;
  std::vector<std::atomic<int>> uses_;
};

}  // namespace brood::svm
