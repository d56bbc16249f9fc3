// Each image of a sample is classified by its nearest neighbour among the others, and again among their
// mirror images. Where a flip keeps the label, the mirror images are about as good a guide as the originals.
#include "engine/data/mirroring.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/data/host.h"
#include "kernels/random.h"

namespace brood {
namespace {

constexpr int sample_size = 2000;
constexpr int side = 16;
constexpr double deviations_of_doubt = 3;
/// Of the originals' lead over guessing, mirror images keep all on CIFAR-10, 0.75 on Fashion-MNIST (whose
/// shoes all point one way), and under 0.45 on digits and letters.
constexpr double least_lead_kept = 0.55;

/// Grey, with zero mean and a fixed length, so that a dot product is a correlation.
using Thumbnail = std::array<std::int16_t, std::size_t{side} * side>;

/// Cells overlap where a size is no multiple of `side`, which keeps the grid symmetric.
double cell_mean(const std::uint8_t* pixels, ImageShape shape, int row, int column) {
  const auto bounds = [](int cell, int size) {
    return std::pair(cell * size / side, ((cell + 1) * size + side - 1) / side);
  };
  const auto [top, bottom] = bounds(row, shape.height);
  const auto [left, right] = bounds(column, shape.width);
  std::int64_t sum = 0;
  for (std::int64_t y = top; y < bottom; ++y) {
    sum = std::accumulate(pixels + (y * shape.width + left) * shape.channels,
                          pixels + (y * shape.width + right) * shape.channels, sum);
  }
  return static_cast<double>(sum) / ((bottom - top) * (right - left));
}

Thumbnail thumbnail_of(const std::uint8_t* pixels, ImageShape shape) {
  constexpr double length = 4096;
  std::array<double, std::tuple_size_v<Thumbnail>> cells{};
  for (int cell = 0; cell < side * side; ++cell)
    cells[cell] = cell_mean(pixels, shape, cell / side, cell % side);
  const double mean = std::accumulate(cells.begin(), cells.end(), 0.0) / cells.size();
  for (double& cell : cells) cell -= mean;
  const double scale =
      length / (std::sqrt(std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0)) + 1e-3);
  Thumbnail thumbnail{};
  std::ranges::transform(cells, thumbnail.begin(),
                         [&](double cell) { return static_cast<std::int16_t>(cell * scale); });
  return thumbnail;
}

int correlation(const Thumbnail& a, const Thumbnail& b) {
  int sum = 0;
  for (std::size_t cell = 0; cell < a.size(); ++cell) sum += a[cell] * b[cell];
  return sum;
}

struct Neighbour {
  int correlation = INT_MIN;
  bool same_class = false;
};

struct Probe {
  int label = 0;
  Thumbnail original;
  Thumbnail mirrored;
  Neighbour among_originals;
  Neighbour among_mirrored;
};

std::vector<Probe> draw_probes(const ImageSet& images) {
  std::vector<Probe> probes(std::min(images.count(), sample_size));
  run_on_all_cores(std::ssize(probes), [&](std::int64_t place) {
    const int image = permute(0, static_cast<int>(place), images.count());
    Probe& probe = probes[place];
    probe.label = images.labels[image];
    probe.original = probe.mirrored =
        thumbnail_of(&images.pixels[image * images.shape.values()], images.shape);
    for (auto* row = probe.mirrored.begin(); row != probe.mirrored.end(); row += side)
      std::reverse(row, row + side);
  });
  return probes;
}

void find_neighbours(std::vector<Probe>& probes) {
  for (auto a = probes.begin(); a != probes.end(); ++a) {
    for (auto b = probes.begin(); b != a; ++b) {
      const Neighbour original{correlation(a->original, b->original), a->label == b->label};
      const Neighbour mirrored{correlation(a->original, b->mirrored), a->label == b->label};
      for (const auto probe : {a, b}) {
        if (original.correlation > probe->among_originals.correlation) probe->among_originals = original;
        if (mirrored.correlation > probe->among_mirrored.correlation) probe->among_mirrored = mirrored;
      }
    }
  }
}

/// How many probes a neighbour drawn at random would classify correctly.
double expected_by_guessing(const std::vector<Probe>& probes) {
  std::map<int, double> sizes;
  for (const Probe& probe : probes) ++sizes[probe.label];
  double pairs = 0;
  for (const auto& [label, size] : sizes) pairs += size * (size - 1);
  return pairs / static_cast<double>(probes.size() - 1);
}

}  // namespace

bool flips_are_safe(const ImageSet& images) {
  if (images.count() < 2) return false;
  std::vector<Probe> probes = draw_probes(images);
  find_neighbours(probes);

  const double guessed = expected_by_guessing(probes);
  double original_lead = -guessed;
  double mirrored_lead = -guessed;
  double spoiled = 0;  // probes that a nearer mirror image turns from right to wrong
  double mended = 0;   // and from wrong to right
  for (const Probe& probe : probes) {
    const Neighbour& original = probe.among_originals;
    const Neighbour& mirrored = probe.among_mirrored;
    if (original.same_class) ++original_lead;
    if (mirrored.same_class) ++mirrored_lead;
    if (mirrored.correlation > original.correlation && mirrored.same_class != original.same_class) {
      ++(original.same_class ? spoiled : mended);
    }
  }
  const double guessing_deviation =
      std::sqrt(guessed * (1 - guessed / static_cast<double>(probes.size())) + 1);
  const bool can_tell = original_lead > deviations_of_doubt * guessing_deviation;
  const bool mirrors_keep_labels = mirrored_lead >= least_lead_kept * original_lead;
  // Catches one pair such as b and d among many classes that are symmetric.
  const bool mirrors_mislead = spoiled - mended > deviations_of_doubt * std::sqrt(spoiled + mended);
  return can_tell && mirrors_keep_labels && !mirrors_mislead;
}

}  // namespace brood
