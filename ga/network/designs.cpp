#include "ga/network/designs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace brood {
namespace {

constexpr std::array widths{8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512};
constexpr int top_rung = static_cast<int>(widths.size()) - 1;

/// A stage is one unit, and a pool follows all but the last. Each is two rungs wider than the one before.
struct Design {
  Unit first;
  Unit middle;
  Unit last;
  bool coarse = false;  ///< it starts from patches twice the usual size
  int last_side = 4;    ///< pooling stops near this side
};

constexpr Unit plain(int layers) { return {UnitKind::plain, 0, layers}; }
constexpr Unit basic(int blocks) { return {UnitKind::basic, 0, blocks}; }

constexpr std::array designs{
    Design{plain(1), plain(2), plain(1)},           Design{plain(1), basic(1), basic(1)},
    Design{plain(1), plain(2), plain(2), false, 8}, Design{plain(2), basic(1), plain(2), true},
    Design{plain(2), basic(2), basic(1)},
};

double side_of(ImageShape image) { return std::sqrt(image.height * image.width); }

/// The patch that brings an image's sides down to about 32.
int usual_patch(ImageShape image) {
  constexpr double longest_side = 44;
  int patch = 1;
  while (patch < max_patch && side_of(image) / patch > longest_side &&
         max_pools(in_patches(image, 2 * patch)) > 0)
    patch *= 2;
  return patch;
}

int patch_of(const Design& design, ImageShape image, std::vector<int> allowed) {
  constexpr int least_coarse_side = 12;
  int patch = usual_patch(image);
  const ImageShape coarser = in_patches(image, 2 * patch);
  if (design.coarse && 2 * patch <= max_patch && std::min(coarser.height, coarser.width) >= least_coarse_side)
    patch *= 2;
  std::erase_if(allowed, [&](int other) { return max_pools(in_patches(image, other)) < 0; });
  if (allowed.empty()) return patch;
  return std::ranges::min(allowed, {}, [&](int other) { return std::abs(std::log2(1.0 * other / patch)); });
}

int pools_of(const Design& design, ImageShape image, int patch, const DesignLimits& limits) {
  const ImageShape start = in_patches(image, patch);
  const int own = std::max(1, static_cast<int>(std::lround(std::log2(side_of(start) / design.last_side))));
  const int room = std::max(limits.longest - (patch > 1 ? 2 : 1), 0) / 2;
  return std::min({std::max(own, limits.pools.least), limits.pools.most, room, max_pools(start)});
}

/// Each level widens one stage by a rung.
Architecture build(const Design& design, const Problem& problem, const DesignLimits& limits, int level) {
  const int patch = patch_of(design, problem.image, limits.stems);
  const int pools = pools_of(design, problem.image, patch, limits);
  Architecture network;
  if (patch > 1) network.units.push_back({UnitKind::stem, patch});
  for (int stage = 0; stage <= pools; ++stage) {
    Unit unit = stage == pools ? design.last : design.middle;
    // A residual unit starts with 1×1 convolutions, which cost a ninth on the many channels of large patches.
    if (stage == 0) unit = patch > 2 ? Unit{UnitKind::residual, 0, 1} : design.first;
    const int rung = (level + stage) / (pools + 1) - 2 * (pools - stage) + (stage == 0 ? 1 : 0);
    unit.width = widths.at(std::clamp(rung, 0, top_rung));
    // The classifier needs about a feature for each class.
    if (stage == pools && problem.classes > unit.width)
      unit.width = widths.at(std::clamp(rung + 2, 0, top_rung));
    network.units.push_back(unit);
    if (stage < pools) network.units.push_back({UnitKind::max_pool});
  }
  return network;
}

}  // namespace

std::vector<Architecture> designs_for(const Problem& problem, double work, const DesignLimits& limits) {
  constexpr int levels = 100;
  constexpr double half_a_level = 1.1;
  std::vector<Architecture> networks;
  for (const Design& design : designs) {
    const auto affordable = [&](int level) {
      const Architecture network = build(design, problem, limits, level);
      return work_per_image(network, problem) <= work * half_a_level && limits.fits(network);
    };
    int level = 0;
    for (int step = 64; step > 0; step /= 2) {
      if (level + step < levels && affordable(level + step)) level += step;
    }
    networks.push_back(build(design, problem, limits, level));
  }
  return networks;
}

std::vector<Unit> units_around(const std::vector<Architecture>& networks) {
  std::set<Unit> units{{UnitKind::max_pool}, {UnitKind::average_pool}};
  int narrowest = widths.back();
  int widest = widths.front();
  for (const Architecture& network : networks) {
    for (const Unit& unit : network.units) {
      if (unit.is_pool() || unit.kind == UnitKind::stem) continue;
      units.insert(unit);
      narrowest = std::min(narrowest, unit.width);
      widest = std::max(widest, unit.width);
    }
  }
  for (const int width : widths) {
    if (2 * width < narrowest || 2 * width > 3 * widest) continue;
    units.insert({{UnitKind::residual, width, 1}, {UnitKind::plain, width, 3}});
    for (const int count : {1, 2})
      units.insert({{UnitKind::basic, width, count}, {UnitKind::plain, width, count}});
    if (width <= 32) units.insert({{UnitKind::dense, width, 2, 128}, {UnitKind::dense, width, 3, 128}});
  }
  return {units.begin(), units.end()};
}

}  // namespace brood
