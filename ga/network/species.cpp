#include "ga/network/species.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/errors.h"

namespace brood {
namespace {

Architecture stem_of(int patch) {
  return patch > 1 ? Architecture{{{UnitKind::stem, patch}}} : Architecture{};
}

bool has_convolution(const Architecture& architecture) {
  return std::ranges::any_of(architecture.units, [](const Unit& unit) { return unit.count > 0; });
}

UnitKind family(const Unit& unit) {
  if (unit.is_pool()) return UnitKind::max_pool;
  return unit.kind == UnitKind::basic ? UnitKind::residual : unit.kind;
}

std::vector<double> equal_odds_by_family(const std::vector<Unit>& units) {
  std::vector<double> weights;
  weights.reserve(units.size());
  for (const Unit& unit : units) {
    weights.push_back(1 / static_cast<double>(std::ranges::count(units, family(unit), family)));
  }
  return weights;
}

std::int64_t pool_count(const Architecture& architecture) {
  return std::ranges::count_if(architecture.units, &Unit::is_pool);
}

Architecture spliced(Architecture head, int head_units, const Architecture& tail, int tail_start) {
  head.units.resize(head_units);
  head.units.insert(head.units.end(), tail.units.begin() + tail_start, tail.units.end());
  return head;
}

}  // namespace

bool SearchSpace::affords(NetworkCost cost, ImageShape image) const {
  const auto within = [](std::int64_t value, std::int64_t limit) { return limit == 0 || value <= limit; };
  return within(cost.parameters, max_parameters) &&
         within(cost.flops, max_flops * (flops_per_pixel ? image.height * image.width : 1));
}

NetworkSpecies::NetworkSpecies(SearchSpace space, ImageShape image, int classes)
    : space_(std::move(space)),
      image_(image),
      costs_(image, classes),
      unit_weights_(equal_odds_by_family(space_.units)) {
  if (std::ranges::count(space_.units, UnitKind::stem, &Unit::kind) > 0)
    throw BadInput("units: an S unit comes first or not at all, so list its patch under stems");
  if (max_pools(in_patches(image, space_.stems.back())) < 0)
    throw BadInput(fmt::format("stems: a patch of {} is larger than the images", space_.stems.back()));
  std::vector<Unit> convolutional = space_.units;
  const bool can_pool = std::erase_if(convolutional, [](const Unit& unit) { return unit.is_pool(); }) > 0;
  if (convolutional.empty()) throw BadInput("units: the list needs at least one R, B, C or D unit");
  if (!can_pool) space_.pools = {};
  smallest_unit_ = std::ranges::min(convolutional, {}, [this](const Unit& unit) {
    return costs_.of({{unit, unit}});
  });

  for (int length = space_.initial_length.least; length <= space_.initial_length.most; ++length) {
    if (is_legal(smallest(length))) initial_lengths_.push_back(length);
  }
  if (initial_lengths_.empty()) refuse_limits();
}

void NetworkSpecies::refuse_limits() const {
  const int patch = space_.stems.front();
  const int least_pools = pools_after(patch).least;
  const int shortest =
      std::max({space_.initial_length.least, space_.length.least, least_pools + (patch > 1 ? 2 : 1)});
  if (shortest > std::min(space_.initial_length.most, space_.length.most)) {
    throw BadInput(
        fmt::format("no genome fits initial-length {}..{}, length {}..{} and at least {} pools; widen one",
                    space_.initial_length.least, space_.initial_length.most, space_.length.least,
                    space_.length.most, least_pools));
  }
  const NetworkCost least = costs_.of(smallest(shortest));
  throw BadInput(fmt::format(
      "no genome fits the limits: even {} has {} parameters and {} FLOPs; raise {}, or choose smaller units",
      to_string(smallest(shortest)), least.parameters, least.flops,
      space_.max_parameters > 0 && least.parameters > space_.max_parameters ? "max-parameters"
                                                                            : "max-flops"));
}

Range NetworkSpecies::pools_after(int patch) const {
  const int most = std::min(space_.pools.most, max_pools(in_patches(image_, patch)));
  return {std::min(space_.pools.least, most), most};
}

bool NetworkSpecies::is_legal(const Architecture& architecture) const {
  return has_legal_form(architecture) && is_affordable(architecture);
}

bool NetworkSpecies::is_affordable(const Architecture& architecture) const {
  if (space_.max_parameters == 0 && space_.max_flops == 0) return true;
  return space_.affords(costs_.of(architecture), image_);
}

bool NetworkSpecies::has_legal_form(const Architecture& architecture) const {
  if (!space_.length.contains(std::ssize(architecture.units))) return false;
  const int patch = architecture.patch();
  const auto stems = std::ranges::count(architecture.units, UnitKind::stem, &Unit::kind);
  if (stems != (patch > 1 ? 1 : 0) || !has_convolution(architecture) ||
      architecture.units[patch > 1 ? 1 : 0].count == 0)
    return false;
  return std::ranges::count(space_.stems, patch) > 0 && pools_after(patch).contains(pool_count(architecture));
}

NetworkCost NetworkSpecies::least_cost() const { return costs_.of(smallest(initial_lengths_.front())); }

Architecture NetworkSpecies::completed(Architecture start, int length) const {
  start.flatten = space_.flatten;
  if (std::ssize(start.units) < length && !has_convolution(start)) start.units.push_back(smallest_unit_);
  const std::int64_t pools =
      std::min(pools_after(start.patch()).most - pool_count(start), length - std::ssize(start.units));
  if (pools > 0)
    start.units.insert(start.units.end(), pools, *std::ranges::find_if(space_.units, &Unit::is_pool));
  if (std::ssize(start.units) < length) start.units.resize(length, smallest_unit_);
  return start;
}

Architecture NetworkSpecies::smallest(int length) const {
  for (const int patch : space_.stems) {
    Architecture candidate = completed(stem_of(patch), length);
    if (is_legal(candidate)) return candidate;
  }
  return completed(stem_of(space_.stems.front()), length);
}

std::string NetworkSpecies::draw(RandomStream& random) const {
  const int length = initial_lengths_[random.below(initial_lengths_.size())];
  std::vector<int> stems = space_.stems;
  std::erase_if(stems, [&](int patch) { return !is_legal(completed(stem_of(patch), length)); });
  Architecture drawn = stem_of(stems[stems.size() > 1 ? random.below(stems.size()) : 0]);
  drawn.flatten = space_.flatten;
  // A unit is legal if the genome can still be completed after it. The completion's own next unit always is.
  while (std::ssize(drawn.units) < length) {
    drawn = draw_legal(unit_weights_, random, [&](int index) -> std::optional<Architecture> {
              Architecture longer = drawn;
              longer.units.push_back(space_.units[index]);
              if (!is_legal(completed(longer, length))) return std::nullopt;
              return longer;
            }).value();
  }
  return to_string(drawn);
}

std::vector<std::string> NetworkSpecies::cross(std::span<const std::string> parents,
                                               RandomStream& random) const {
  const Architecture first = parse_architecture(parents[0]);
  const Architecture second = parse_architecture(parents[1]);
  const std::size_t second_cuts = second.units.size() - 1;
  const std::vector<double> pairs_of_cuts((first.units.size() - 1) * second_cuts, 1.0);
  const auto children =
      draw_legal(pairs_of_cuts, random, [&](int pair) -> std::optional<std::vector<std::string>> {
        const int first_cut = 1 + static_cast<int>(pair / second_cuts);
        const int second_cut = 1 + static_cast<int>(pair % second_cuts);
        const Architecture one = spliced(first, first_cut, second, second_cut);
        const Architecture other = spliced(second, second_cut, first, first_cut);
        if (!has_legal_form(one) || !has_legal_form(other) || !is_affordable(one) || !is_affordable(other))
          return std::nullopt;
        return std::vector{to_string(one), to_string(other)};
      });
  return children.value_or(std::vector<std::string>{});
}

std::vector<std::string> NetworkSpecies::strategies() const {
  std::vector<std::string> names;
  names.reserve(space_.strategies.size());
  for (const Strategy strategy : space_.strategies)
    names.emplace_back(strategy_names.at(static_cast<std::size_t>(strategy)));
  return names;
}

bool NetworkSpecies::is_move(Strategy strategy, const Unit& from, const Unit& to) const {
  if (strategy == Strategy::reshape) return from.width == to.width;
  if (strategy != Strategy::resize) return true;
  const auto alike = [&](const Unit& unit) {
    return Unit{unit.kind, from.width, unit.count, unit.cap} == from;
  };
  return alike(to) && std::ranges::none_of(space_.units, [&](const Unit& unit) {
           return alike(unit) && (unit.width - from.width) * (to.width - unit.width) > 0;
         });
}

std::optional<std::string> NetworkSpecies::mutate(const std::string& genome, int strategy,
                                                  const Filter& wanted, RandomStream& random) const {
  const Architecture original = parse_architecture(genome);
  // At one place in the genome, `removed` units go out and `added` fresh ones come in.
  const Strategy edit = space_.strategies.at(strategy);
  const int removed = edit == Strategy::add ? 0 : 1;
  const int added = edit == Strategy::remove ? 0 : 1;
  const std::vector<double> choices = added > 0 ? unit_weights_ : std::vector{1.0};
  std::vector<double> moves;
  for (int place = 0; place + removed <= std::ssize(original.units); ++place) {
    for (std::size_t choice = 0; choice < choices.size(); ++choice) {
      const bool allowed = removed == 0 || is_move(edit, original.units[place], space_.units[choice]);
      moves.push_back(allowed ? choices[choice] : 0);
    }
  }
  return draw_legal(moves, random, [&](int move) -> std::optional<std::string> {
    Architecture mutant = original;
    const auto place = mutant.units.begin() + move / std::ssize(choices);
    mutant.units.insert(mutant.units.erase(place, place + removed), added,
                        space_.units[move % choices.size()]);
    if (mutant == original || !has_legal_form(mutant)) return std::nullopt;
    std::string text = to_string(mutant);
    if (!wanted(text) || !is_affordable(mutant)) return std::nullopt;
    return text;
  });
}

}  // namespace brood
