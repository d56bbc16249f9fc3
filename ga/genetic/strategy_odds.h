// Self-adaptive mutation: strategies that breed better children are picked more often.
#pragma once

#include <vector>

namespace brood {

class StrategyOdds {
 public:
  /// All start equally likely. None ever falls below `floor`, which is at most 1 / strategies.
  StrategyOdds(int strategies, double floor);

  const std::vector<double>& probabilities() const { return probabilities_; }

  void count(int strategy, bool success);

  /// Ends a learning period: each probability becomes its strategy's success rate, normalised, and the counts
  /// are cleared. An untried strategy keeps its old rate. A period without a success changes nothing.
  void learn();

 private:
  struct Tally {
    int successes = 0;
    int trials = 0;
  };

  double floor_;
  std::vector<Tally> tallies_;
  std::vector<double> rates_;
  std::vector<double> probabilities_;
};

}  // namespace brood
