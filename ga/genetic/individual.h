#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/trainer.h"

namespace brood {

/// What became of one genome. Only the statuses `ok` and `not_converged` come with a fitness.
struct Score {
  Status status = Status::failed;
  std::optional<double> fitness;
  std::optional<double> loss;  ///< mean training loss of the last quarter
  std::int64_t parameters = 0;
  std::int64_t flops = 0;
  double seconds = 0;
  std::string cause;               ///< of a failure
  std::optional<double> accuracy;  ///< as measured; the fitness may also weigh the cost
  std::optional<double> latency;   ///< seconds to classify one image, if it was measured
};

/// Strictly fitter. Any fitness beats none, so failures rank last, just after those that did not converge.
inline bool beats(const Score& one, const Score& other) {
  const auto is_sound = [](const Score& score) {
    return score.fitness && score.status != Status::not_converged;
  };
  return is_sound(one) == is_sound(other) ? one.fitness > other.fitness : is_sound(one);
}

/// The order of every ranking: fitter first, and among equals the smaller model.
inline bool ranks_before(const Score& one, const Score& other) {
  return beats(one, other) || (!beats(other, one) && one.parameters < other.parameters);
}

/// A genome is held as its canonical text, whatever its kind.
struct Individual {
  std::string genome;
  int generation = 0;
  std::string parent;    ///< the genome that gave its head; empty if it was drawn afresh
  std::string mate;      ///< the genome that gave its tail; empty without crossover
  std::string mutation;  ///< the strategy's name; empty without mutation
  Score score;
};

using Population = std::vector<Individual>;

}  // namespace brood
