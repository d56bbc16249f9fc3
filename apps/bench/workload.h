// Genomes to measure, and the made-up training that they are measured on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/command.h"
#include "engine/program/program.h"
#include "ga/network/resident_data.h"

namespace brood {

struct Workload {
  std::vector<std::string> genomes;
  ImageShape image{3, 32, 32};
  int classes = 10;
  int batch = 128;
  std::uint64_t seed = 0;

  ResidentData random_data(Device& device) const;
  /// Trains with crops and flips, at a low and level rate.
  Program program(const std::string& genome, const Target& target,
                  const Normalisation& normalisation = {}) const;
};

/// What `profile` and `bench kernels` share.
struct Measurement {
  Workload workload;
  Sharing sharing = Sharing::population;
  std::int64_t cache_bytes = 0;
  int samples = 0;
  std::size_t top = 0;  ///< how many shapes to show
};

/// The options of a Measurement, and then `others`, which must give --top a default.
std::vector<Option> measurement_options(std::vector<Option> others);
Measurement given_measurement(const Arguments& arguments);

/// `rival` is one of the device's, and may go on with a space and a variant's number. Throws BadInput.
void force_rival(Device& device, const std::string& rival);

}  // namespace brood
