#include "ga/selection.h"

#include <algorithm>

namespace brood {
namespace {

int elite_places(Survival rule, int places, RandomStream& random) {
  if (rule == Survival::semi_complete) return 1 + random.below(std::max(places / 2, 1));
  return rule == Survival::best ? places : 0;
}

}  // namespace

int tournament(const Population& pool, int size, RandomStream& random) {
  if (pool.size() == 1) return 0;
  return std::ranges::min(random.distinct_below(pool.size(), size), [&](int one, int other) {
    return ranks_before(pool[one].score, pool[other].score);
  });
}

Population replace_generation(Population parents, Population offspring, int elites, int places) {
  std::ranges::stable_sort(parents, ranks_before, &Individual::score);
  std::ranges::stable_sort(offspring, ranks_before, &Individual::score);
  const auto kept = std::min<std::ptrdiff_t>({elites, places - 1, std::ssize(parents)});
  parents.insert(parents.begin() + kept, offspring.begin(), offspring.end());
  parents.resize(std::min<std::size_t>(parents.size(), places));
  return parents;
}

Population survivors(Survival rule, Population pool, int places, RandomStream& random) {
  std::ranges::stable_sort(pool, ranks_before, &Individual::score);
  const int elite = elite_places(rule, places, random);
  Population kept;
  while (std::ssize(kept) < places && !pool.empty()) {
    const auto chosen = pool.begin() + (std::ssize(kept) < elite ? 0 : binary_tournament(pool, random));
    kept.push_back(std::move(*chosen));
    pool.erase(chosen);
  }
  return kept;
}

}  // namespace brood
