#include "ga/genetic/allowance.h"

namespace brood {

std::vector<int> Allowance::charge(Population& newborn) {
  const int before = spent();
  std::vector<int> totals;
  for (const Individual& one : newborn) {
    std::string key = key_(one.genome);
    if (spent() == evaluations_ && !seen_.contains(key)) break;
    seen_.insert(std::move(key));
    totals.push_back(spent());
  }
  newborn.resize(totals.size());
  idle_generations_ = spent() > before ? 0 : idle_generations_ + 1;
  return totals;
}

bool Allowance::goes_on() const {
  constexpr int patience = 100;
  return spent() < evaluations_ && idle_generations_ < patience;
}

}  // namespace brood
