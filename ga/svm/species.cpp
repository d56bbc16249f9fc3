#include "ga/svm/species.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace brood {
namespace {

/// By Box and Muller's transform.
double standard_normal(RandomStream& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random_unit(random.bits())));
  return radius * std::cos(2 * std::numbers::pi * random_unit(random.bits()));
}

/// For each bit, how many of `count` different cuts lie before it.
std::vector<int> segments(int length, int count, RandomStream& random) {
  std::vector<int> segment(length);
  for (const int cut : random.distinct_below(length - 1, count)) {
    for (int bit = cut + 1; bit < length; ++bit) ++segment[bit];
  }
  return segment;
}

/// For each bit, the parent that gives it to the first child.
std::vector<int> donors(Crossover crossover, int length, RandomStream& random) {
  if (crossover == Crossover::diagonal) return segments(length, 3, random);
  std::vector<int> donor(length);
  if (crossover != Crossover::uniform)
    donor = segments(length, crossover == Crossover::one_point ? 1 : 2, random);
  for (int& parent : donor) parent = crossover == Crossover::uniform ? random.below(2) : parent % 2;
  return donor;
}

double dynamic_rate(int step, int steps, int bits) {
  if (step >= steps - 1) return 1.0 / bits;
  return 1 / (2 + step * (bits - 2.0) / (steps - 1));
}

double adapted_rate(double rate, RandomStream& random) {
  constexpr double learning_rate = 0.22;
  return 1 / (1 + (1 - rate) / rate * std::exp(-learning_rate * standard_normal(random)));
}

/// A mean fitness near the best means little diversity.
Rates after_feedback(Rates rates, const Population& parents, int bits) {
  constexpr double uniform_above = 0.98;
  constexpr double diverse_below = 0.92;
  constexpr double mutation_factor = 1.5;
  constexpr double crossover_step = 0.05;
  double sum = 0;
  double best = 0;
  int scored = 0;
  for (const Individual& one : parents) {
    if (!one.score.fitness) continue;
    sum += *one.score.fitness;
    best = std::max(best, *one.score.fitness);
    ++scored;
  }
  const double ratio = best > 0 ? sum / scored / best : 1;
  if (ratio <= uniform_above && ratio >= diverse_below) return rates;
  const int direction = ratio > uniform_above ? 1 : -1;
  return {std::clamp(rates.crossover - direction * crossover_step, std::min(0.5, rates.crossover), 1.0),
          std::clamp(rates.mutation * std::pow(mutation_factor, direction), 1.0 / bits, 0.5)};
}

}  // namespace

SvmSpecies::SvmSpecies(const SvmSpace& space, BitOperators operators)
    : space_(space), operators_(operators), rates_{operators.crossover_rate, operators.mutation_rate} {}

void SvmSpecies::prepare(const Population& parents, int generation) {
  switch (operators_.scheme) {
    case MutationScheme::fixed:
      break;
    case MutationScheme::dynamic:
      rates_.mutation = dynamic_rate(generation - 1, operators_.dynamic_steps, space_.setting_bits());
      break;
    case MutationScheme::self_adaptive:
      rates_.mutation = 0;
      for (const Individual& one : parents)
        rates_.mutation += space_.rate(space_.bits(one.genome)) / parents.size();
      break;
    case MutationScheme::feedback:
      rates_ = after_feedback(rates_, parents, space_.setting_bits());
      break;
  }
}

std::string SvmSpecies::draw(RandomStream& random) const {
  Bits bits(space_.length());
  for (std::uint8_t& bit : bits) bit = random.below(2);
  return space_.text(bits);
}

int SvmSpecies::parents_per_mating() const { return operators_.crossover == Crossover::diagonal ? 4 : 2; }

std::vector<std::string> SvmSpecies::cross(std::span<const std::string> parents, RandomStream& random) const {
  std::vector<Bits> genes;
  for (const std::string& parent : parents) genes.push_back(space_.bits(parent));
  const std::vector<int> donor = donors(operators_.crossover, space_.length(), random);
  std::vector<std::string> children(operators_.crossover == Crossover::diagonal ? 1 : 2);
  for (std::size_t child = 0; child < children.size(); ++child) {
    Bits bits(donor.size());
    for (std::size_t bit = 0; bit < bits.size(); ++bit)
      bits[bit] = genes[(donor[bit] + child) % genes.size()][bit];
    children[child] = space_.text(bits);
  }
  return children;
}

std::vector<std::string> SvmSpecies::strategies() const { return {"flip"}; }

std::optional<std::string> SvmSpecies::mutate(const std::string& genome, int /*strategy*/,
                                              const Filter& wanted, RandomStream& random) const {
  Bits bits = space_.bits(genome);
  double rate = rates_.mutation;
  if (operators_.scheme == MutationScheme::self_adaptive) {
    space_.set_rate(bits, adapted_rate(space_.rate(bits), random));
    rate = space_.rate(bits);
  }
  for (int bit = 0; bit < space_.setting_bits(); ++bit)
    bits[bit] ^= static_cast<std::uint8_t>(random.chance(rate));
  std::string mutant = space_.text(bits);
  if (mutant == genome || !wanted(mutant)) return std::nullopt;
  return mutant;
}

}  // namespace brood
