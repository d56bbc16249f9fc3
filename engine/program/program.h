// An architecture compiled to flat lists of ops over one arena.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/architecture.h"
#include "engine/data/image_set.h"
#include "engine/program/parameter_tensor.h"
#include "kernels/ops.h"
#include "kernels/target.h"

namespace brood {

/// Everything but the architecture that a program depends on.
struct ProgramOptions {
  ImageShape image;
  int classes = 0;
  int batch = 128;
  int evaluation_images = 0;  ///< the largest set that will be evaluated
  Normalisation normalisation;

  std::uint64_t seed = 0;  ///< of the shuffle and the augmentation
  int padding = 0;
  Flip flip = Flip::never;
  int cutout = 0;

  Schedule schedule;
  float momentum = 0.9F;
  float weight_decay = 5e-4F;
  bool nesterov = false;
  bool decay_norms = true;  ///< whether norms and the bias decay too
  float label_smoothing = 0;
  float muon_share = 0;  ///< Muon's rate over the schedule's; 0 leaves the convolutions to SGD
  float muon_momentum = 0;
};

struct Pass {
  std::vector<Op> ops;
  std::vector<int> units;  ///< per op, the index of the unit it belongs to; -1 for input, head and update
  Offset logits = absent;  ///< float, [batch][Program::outputs]; valid after the pass
};

struct UnitSummary {
  ImageShape output;
  std::int64_t parameters = 0;
  std::int64_t flops = 0;  ///< forward, per image; a multiply-add counts two; padding is not counted
};

/// Before the first pass the first `zeroed_bytes` of the arena must be zero, except for a fresh StepState at
/// offset 0, the parameters, their copy as elements, and the two tables.
struct Program {
  Pass training;
  Pass evaluation;

  std::int64_t arena_bytes = 0;
  std::int64_t zeroed_bytes = 0;
  std::int64_t checkpoint_bytes = 0;  ///< between steps, this prefix is all that training has changed

  int parameter_count = 0;  ///< physical: with padding, running statistics and constants
  Offset parameters = absent;
  Offset elements = absent;   ///< fp16 copy of the parameters; absent when elements are floats
  Offset gradients = absent;  ///< of the last step, indexed as the parameters
  std::vector<ParameterTensor> tensors;
  std::vector<int> ones;  ///< indices of constant parameters that must be 1; they belong to no tensor

  Offset segment_table = absent;
  std::vector<Segment> segments;
  Offset matrix_table = absent;
  std::vector<WeightMatrix> matrices;  ///< empty without Muon

  int outputs = 0;              ///< the classes, padded
  Offset predictions = absent;  ///< int32 per evaluated image
  int evaluation_images = 0;    ///< how many `predictions` has room for

  std::vector<UnitSummary> summary;  ///< one per unit, then the head
  std::int64_t trainable_parameters() const;
  std::int64_t flops() const;
};

/// Allocates no arena. Throws BadInput for an invalid architecture, and OutOfMemory for one whose tensors
/// cannot be indexed with 32 bits.
Program compile(const Architecture& architecture, const ProgramOptions& options, const Target& target = {});

}  // namespace brood
