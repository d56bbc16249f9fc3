// Trains and cross-validates soft-margin support vector machines, many at once.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/svm/model.h"

namespace brood {
class Device;
}

namespace brood::svm {

struct TrainingSet {
  Features features;
  std::vector<int> labels;            ///< from 0 to classes − 1; a class may have no rows
  int classes = 2;                    ///< at least 2
  std::vector<double> class_weights;  ///< each class's factor on C; empty for 1
};

struct Options {
  double tolerance = 1e-3;  ///< LIBSVM's -e
  /// Two-variable steps for one pair of classes in one fold. 0 is 100 for each of the pair's rows, and at
  /// least 300,000.
  std::int64_t iteration_cap = 0;
  /// For kernel values and working memory, on the device. 0 is half of what it has free. It changes the speed
  /// and never a result.
  std::int64_t memory_bytes = 0;
  int threads = 0;  ///< of the CPU; 0 is all
};

enum class Status : std::uint8_t {
  ok,
  not_converged,  ///< a solve reached the iteration cap, and counts as it stood
  overflow,  ///< kernel values would pass the range of a float; nothing was solved, and all rows get class 0
};

struct Effort {
  Status status = Status::ok;
  std::int64_t iterations = 0;  ///< of all pairs and folds
  double seconds = 0;           ///< the setting's share of the wall time
};

struct Validation {
  std::vector<int> predictions;  ///< of each row, by the model that left its fold out; −1 if in no fold
  Effort effort;
};

struct Training {
  Model model;
  std::vector<double> objectives;  ///< each pair's dual objective, as LIBSVM's obj
  Effort effort;
};

/// Both are called on the caller's thread alone. What they throw stops the work and passes through.
struct Observer {
  /// At least ten times a second, with the share of the work that is done. Returning false stops the work.
  std::function<bool(double done)> proceed = [](double) { return true; };
  /// As each setting ends, in any order.
  std::function<void(int setting, Validation)> validated = [](int, const Validation&) {};
};

/// Keeps a training set, and what all settings share of it. A setting's result depends on the set, the folds,
/// the tolerance, the cap and the kind of device: never on other settings, threads or memory. One call at a
/// time. Throws BadInput for arguments that break these contracts, and OutOfMemory if the limit is too small.
class Solver {
 public:
  /// The device must outlive the solver.
  Solver(Device& device, TrainingSet set, Options options = {});
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// `folds` has each row's fold, from 0 up, or −1 for a row that is always trained on. Returns false if it
  /// was stopped.
  bool cross_validate(std::span<const Setting> settings, std::span<const int> folds,
                      const Observer& observer);

  /// On all rows. Empty if it was stopped; throws BadInput for a kernel that overflows.
  std::optional<Training> train(const Setting& setting, const Observer& observer = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace brood::svm
