target_sources(brood_ga PRIVATE
  allowance.cpp evolve.cpp pareto.cpp selection.cpp strategy_odds.cpp)
