#include "ga/genetic/selection.h"

#include <algorithm>
#include <numeric>

namespace brood {
namespace {

int elite_places(Survival rule, int places, RandomStream& random) {
  if (rule == Survival::semi_complete) return 1 + random.below(std::max(places / 2, 1));
  return rule == Survival::best ? places : 0;
}

/// Among places 0 to `count`, whose scores `score_at` gives.
template <class ScoreAt>
int winner_among(std::size_t count, int size, RandomStream& random, ScoreAt score_at) {
  if (count == 1) return 0;
  return std::ranges::min(random.distinct_below(count, size), ranks_before, score_at);
}

}  // namespace

int tournament(const Population& pool, int size, RandomStream& random) {
  return winner_among(pool.size(), size, random,
                      [&](int place) -> const Score& { return pool[place].score; });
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
  std::vector<int> left(pool.size());
  std::iota(left.begin(), left.end(), 0);
  const auto score_at = [&](int place) -> const Score& { return pool[left[place]].score; };
  Population kept;
  while (std::ssize(kept) < places && !left.empty()) {
    const auto chosen =
        left.begin() + (std::ssize(kept) < elite ? 0 : winner_among(left.size(), 2, random, score_at));
    kept.push_back(std::move(pool[*chosen]));
    left.erase(chosen);
  }
  return kept;
}

}  // namespace brood
