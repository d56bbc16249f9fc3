// Genetic operators on network architectures. Each draws among the legal moves only.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/architecture.h"
#include "ga/genetic/species.h"
#include "ga/network/network_cost.h"
#include "ga/settings/range.h"

namespace brood {

enum class Strategy : std::uint8_t {
  add,
  remove,
  replace,
  resize,   ///< a unit takes the next width up or down
  reshape,  ///< a unit keeps its width, and takes another kind or count
};

inline constexpr std::array<std::string_view, 5> strategy_names{"add", "remove", "replace", "resize",
                                                                "reshape"};

struct SearchSpace {
  /// A fresh unit is residual (R or B), plain, dense or pooling with equal odds, then any of that family
  /// here.
  std::vector<Unit> units;
  Range initial_length;
  Range length;
  Range pools;  ///< the image size caps both ends
  bool flatten = false;
  std::int64_t max_parameters = 0;  ///< 0 for no limit
  std::int64_t max_flops = 0;       ///< forward, per image; 0 for no limit
  bool flops_per_pixel = false;     ///< `max_flops` is per pixel, so that it suits images of any size
  std::vector<int> stems{1};        ///< the patches that a genome may start from, ascending; 1 is no stem
  std::vector<Strategy> strategies{Strategy::add, Strategy::remove, Strategy::replace};

  bool affords(NetworkCost cost, ImageShape image) const;
};

/// One thread at a time may use it.
class NetworkSpecies final : public Species {
 public:
  /// Throws BadInput if the limits leave no genome to start from.
  NetworkSpecies(SearchSpace space, ImageShape image, int classes);

  bool is_legal(const Architecture& architecture) const;
  /// Of the cheapest genome that can be drawn.
  NetworkCost least_cost() const;

  std::string draw(RandomStream& random) const override;
  int parents_per_mating() const override { return 2; }
  std::vector<std::string> cross(std::span<const std::string> parents, RandomStream& random) const override;
  std::vector<std::string> strategies() const override;
  std::optional<std::string> mutate(const std::string& genome, int strategy, const Filter& wanted,
                                    RandomStream& random) const override;

 private:
  /// The two halves of `is_legal`, the quick one first.
  bool has_legal_form(const Architecture& architecture) const;
  bool is_affordable(const Architecture& architecture) const;
  /// Of the pools that may follow a stem of this patch.
  Range pools_after(int patch) const;
  /// Whether `to` may take the place of `from` under this strategy.
  bool is_move(Strategy strategy, const Unit& from, const Unit& to) const;
  /// Extends `start` to `length` units at little cost: with pools while they are allowed, then the smallest
  /// unit.
  Architecture completed(Architecture start, int length) const;
  Architecture smallest(int length) const;
  [[noreturn]] void refuse_limits() const;

  SearchSpace space_;
  ImageShape image_;
  mutable NetworkCosts costs_;
  std::vector<double> unit_weights_;
  Unit smallest_unit_;
  std::vector<int> initial_lengths_;
};

}  // namespace brood
