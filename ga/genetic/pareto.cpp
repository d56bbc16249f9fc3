#include "ga/genetic/pareto.h"

#include <algorithm>

namespace brood {

Population pareto_front(Population evaluated, CostKind cost) {
  const auto cost_of = [cost](const Individual& one) -> std::optional<double> {
    if (cost == CostKind::latency) return one.score.latency;
    return static_cast<double>(cost == CostKind::flops ? one.score.flops : one.score.parameters);
  };
  std::erase_if(evaluated, [&](const Individual& one) { return !one.score.accuracy || !cost_of(one); });
  std::ranges::stable_sort(evaluated, {}, [&](const Individual& one) {
    return std::pair(cost_of(one), -one.score.accuracy.value());
  });
  Population front;
  for (Individual& one : evaluated) {
    if (front.empty() || one.score.accuracy > front.back().score.accuracy) front.push_back(std::move(one));
  }
  return front;
}

}  // namespace brood
