// Checks and times each distinct op of some genomes: as shipped, and with each rival forced.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/bench/workload.h"
#include "engine/profiling/roofline.h"
#include "engine/profiling/timing.h"
#include "ga/reporter.h"

namespace brood {

/// Of the JSON that `bench kernels` prints and `bench compare` reads.
inline constexpr int kernel_benchmark_format = 1;

struct KernelResult {
  /// "shipped", a rival's name, or "bare": the first rival on the convolution alone, with nothing fused in.
  std::string contender;
  std::string method;
  Work work;
  /// "agrees" with the first rival; "finite" where there is none to compare with; "wrong"; or "unsupported".
  std::string check;
  std::optional<double> error;
  std::optional<Timing> warm;  ///< both empty unless the check passed
  std::optional<Timing> cold;
};

struct ShapeResults {
  Op op;
  std::int64_t count = 0;             ///< in one step of every genome
  double roofline_seconds = 0;        ///< of that many
  std::vector<KernelResult> results;  ///< without the rivals that do not apply
};

struct KernelResults {
  std::string device;
  Roofline roofline;
  std::vector<std::string> contenders;
  std::vector<ShapeResults> shapes;  ///< costliest first, by the roofline
  std::int64_t distinct_shapes = 0;  ///< before any were dropped
  double covered_share = 0;          ///< of all shapes' roofline time, in those that were kept
};

using OpenDevice = std::function<std::unique_ptr<Device>()>;

/// No `rival_names` means all that the device has.
KernelResults time_kernels(const Measurement& measurement, const OpenDevice& open,
                           std::vector<std::string> rival_names, Reporter& reporter);

}  // namespace brood
