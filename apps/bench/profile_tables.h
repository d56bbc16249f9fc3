// The tables of `brood profile`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/output/output.h"
#include "engine/profiling/step_profile.h"

namespace brood {

struct ProfiledGenome {
  std::string genome;
  Program program;
  double compile_seconds = 0;
  StepProfile profile;
  std::vector<std::string> methods;  ///< per op
};

/// For one genome, its ops and its units; for several, a row for each. Then the sums by kind of op and for
/// the `top` shapes, both with the largest gap to the roofline first; then totals and set-up costs.
Result profile_tables(std::span<const ProfiledGenome> genomes, const Roofline& roofline, std::size_t top);

}  // namespace brood
