#pragma once

#include "apps/command.h"
#include "ga/genetic/pareto.h"
#include "ga/store/run_store.h"

namespace brood {

/// The search's front against the cost that --pareto names, cheapest first.
inline Population given_front(const Arguments& arguments, RunStore& store) {
  const int cost = at_place("--pareto", [&] {
    return parse_choice(arguments.text("--pareto"), {"flops", "parameters", "latency"});
  });
  Population front = pareto_front(store.history(), static_cast<CostKind>(cost));
  if (front.empty()) {
    throw BadInput(arguments.text("--pareto") == "latency"
                       ? "this run has measured no latency; a search does so under --max-latency"
                       : "this run has scored no network");
  }
  return front;
}

}  // namespace brood
