// Genetic operators on the bits of a support vector machine's chromosome.
#pragma once

#include <cstdint>

#include "ga/genetic/individual.h"
#include "ga/genetic/species.h"
#include "ga/svm/space.h"

namespace brood {

enum class Crossover : std::uint8_t { one_point, two_point, uniform, diagonal };
enum class MutationScheme : std::uint8_t { fixed, dynamic, self_adaptive, feedback };

struct BitOperators {
  Crossover crossover = Crossover::one_point;
  double crossover_rate = 0.95;  ///< with `feedback`, where it starts
  MutationScheme scheme = MutationScheme::fixed;
  double mutation_rate = 0.05;  ///< of `fixed`, and where `feedback` starts
  int dynamic_steps = 1;        ///< the bred generations over which `dynamic` falls
};

struct Rates {
  double crossover = 0;
  double mutation = 0;  ///< of each bit; with `self_adaptive`, the mean of the parents' own
};

class SvmSpecies final : public Species {
 public:
  /// `space` must outlive it, and have a rate gene if the scheme is `self_adaptive`.
  SvmSpecies(const SvmSpace& space, BitOperators operators);

  /// Sets the rates at which `generation` is bred. Call it for each generation from 1, in order.
  void prepare(const Population& parents, int generation);
  Rates rates() const { return rates_; }

  std::string draw(RandomStream& random) const override;
  int parents_per_mating() const override;
  std::vector<std::string> cross(std::span<const std::string> parents, RandomStream& random) const override;
  std::vector<std::string> strategies() const override;
  std::optional<std::string> mutate(const std::string& genome, int strategy, const Filter& wanted,
                                    RandomStream& random) const override;

 private:
  const SvmSpace& space_;
  BitOperators operators_;
  Rates rates_;
};

}  // namespace brood
