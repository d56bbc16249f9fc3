// What the generational loop needs to know about a kind of genome.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ga/genetic/random_stream.h"

namespace brood {

/// Genomes come and go as canonical text: two are the same exactly when their texts are.
class Species {
 public:
  using Filter = std::function<bool(const std::string& genome)>;

  virtual ~Species() = default;

  virtual std::string draw(RandomStream& random) const = 0;

  virtual int parents_per_mating() const = 0;
  /// Child i has the head of parent i. No children if these parents cannot be crossed.
  virtual std::vector<std::string> cross(std::span<const std::string> parents,
                                         RandomStream& random) const = 0;

  /// The names of the mutation strategies.
  virtual std::vector<std::string> strategies() const = 0;
  /// Nothing if that strategy has no legal move whose result is `wanted`.
  virtual std::optional<std::string> mutate(const std::string& genome, int strategy, const Filter& wanted,
                                            RandomStream& random) const = 0;
};

}  // namespace brood
