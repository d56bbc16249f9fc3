#pragma once

#include <functional>
#include <set>
#include <string>

#include "ga/genetic/individual.h"

namespace brood {

/// A search's budget of evaluations. One that the search has had before is free.
class Allowance {
 public:
  /// Genomes with the same key are the same evaluation.
  using Key = std::function<std::string(const std::string& genome)>;

  explicit Allowance(int evaluations, Key key = std::identity())
      : evaluations_(evaluations), key_(std::move(key)) {}

  /// Cuts a generation off where the budget ends. Returns how much was spent after each that is left.
  std::vector<int> charge(Population& newborn);
  /// False once it is spent, or the search has long stopped finding anything to spend it on.
  bool goes_on() const;
  int spent() const { return static_cast<int>(seen_.size()); }

 private:
  int evaluations_;
  Key key_;
  std::set<std::string> seen_;
  int idle_generations_ = 0;
};

}  // namespace brood
