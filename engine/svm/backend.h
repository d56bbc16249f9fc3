// The seam between svm::Solver and a device.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/svm/solver.h"
#include "engine/svm/task_pool.h"
#include "kernels/svm/problem.h"

namespace brood::svm {

struct ClassPair {
  int positive = 0;
  int negative = 0;
  PairRows rows;
};

/// A training set with its rows in the order of their classes.
struct SortedSet {
  explicit SortedSet(TrainingSet set);

  Features features;
  std::vector<int> labels;
  std::vector<int> given_rows;  ///< where each row stood before
  std::vector<double> class_weights;
  std::vector<ClassPair> pairs;
  int largest_pair = 0;  ///< in rows

  int classes() const { return static_cast<int>(class_weights.size()); }
  /// Each row's product with itself.
  std::vector<double> norms(std::span<const int> columns) const;
  /// Whether reading a stored inner product is quicker than computing it again.
  bool worth_storing_products() const { return features.columns > 16; }
};

/// From `first` up to, but without, `end`.
std::vector<int> consecutive(int first, int end);

/// Those that the setting's mask keeps.
std::vector<int> used_columns(const Setting& setting, int columns);

/// A job is one setting on one pair of classes. Its parts are a problem for each fold, and last one on all
/// rows, which may seed the others.
struct Batch {
  const SortedSet& set;
  Options options;                ///< with the memory filled in
  std::vector<Setting> settings;  ///< likely slow ones first
  std::vector<int> folds;         ///< of each row, numbered without gaps, or −1
  int fold_count = 0;
  /// Takes a solve that has ended, with its variables and folds on the host, on any of the pool's threads. A
  /// seed comes before its folds.
  std::function<void(std::int64_t job, const Problem&, const Progress&, double seconds)> solved;

  std::int64_t jobs() const { return std::ssize(settings) * std::ssize(set.pairs); }
  int setting_of(std::int64_t job) const { return static_cast<int>(job / std::ssize(set.pairs)); }
  int pair_of(std::int64_t job) const { return static_cast<int>(job % std::ssize(set.pairs)); }
  int seed_part() const { return fold_count; }
  bool uses_all_columns(int setting) const;
  /// Whether any setting would read stored inner products.
  bool wants_products() const;
  /// With no variables and no seed yet.
  Problem problem(std::int64_t job, int part) const;
};

/// Makes the problem start from the seed, if that converged.
void offer_seed(Problem& problem, Variables seed, const Progress& progress);

/// Throws OutOfMemory, naming both amounts, unless the batch's limit allows this much.
void require_memory(const Batch& batch, std::int64_t bytes);

/// Serves one set, and may keep its inner products from batch to batch.
class Backend {
 public:
  virtual ~Backend() = default;
  /// How many the pool should have.
  virtual int threads(const Batch& batch) const = 0;
  /// Adds tasks that solve every job's folds, or with no folds its problem on all rows. The batch outlives
  /// the pool, and the result is kept until the pool has ended.
  virtual std::shared_ptr<void> start(const Batch& batch, TaskPool& pool) = 0;
  /// As `PointSource::products`, if the host has them. Asked only once a batch has solved a problem.
  virtual const double* host_products() const { return nullptr; }
};

/// `cores` is what Options::threads of 0 stands for.
std::shared_ptr<Backend> make_cpu_backend(int cores);

}  // namespace brood::svm
