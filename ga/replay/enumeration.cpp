#include "ga/replay/enumeration.h"

#include <fmt/format.h>

#include <cmath>

#include "kernels/errors.h"

namespace brood {
namespace {

constexpr double max_sequences = 1e6;

void extend(Architecture& start, const SearchSpace& space, const NetworkSpecies& species,
            std::vector<std::string>& genomes) {
  if (species.is_legal(start)) genomes.push_back(to_string(start));
  if (std::ssize(start.units) >= space.length.most) return;
  for (const Unit& unit : space.units) {
    start.units.push_back(unit);
    extend(start, space, species, genomes);
    start.units.pop_back();
  }
}

}  // namespace

std::vector<std::string> all_genomes(const SearchSpace& space, ImageShape image, int classes) {
  double sequences = 0;
  for (const int patch : space.stems)
    sequences += std::pow(space.units.size(), space.length.most - (patch > 1 ? 1 : 0));
  if (sequences > max_sequences) {
    throw BadInput(fmt::format(
        "{} units at a length of up to {} make more than a million sequences; give fewer --units or a "
        "shorter --length",
        space.units.size(), space.length.most));
  }
  const NetworkSpecies species(space, image, classes);
  std::vector<std::string> genomes;
  for (const int patch : space.stems) {
    Architecture start{.flatten = space.flatten};
    if (patch > 1) start.units.push_back({UnitKind::stem, patch});
    extend(start, space, species, genomes);
  }
  return genomes;
}

}  // namespace brood
