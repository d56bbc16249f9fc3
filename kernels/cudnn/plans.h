// From a pattern and a shape to cuDNN's execution plans.
#pragma once

#include <optional>
#include <vector>

#include "kernels/cudnn/descriptor.h"
#include "kernels/cudnn/library.h"

namespace brood::cudnn {

/// The operations of a pattern's graph. Each tensor's id is its `Tensor` value.
std::vector<Descriptor> operations(Pattern pattern, const ConvolutionShape& shape);

/// The card to plan for: a handle, or a description of one, which needs no device.
struct PlanTarget {
  cudnnHandle_t handle = nullptr;
  std::optional<Descriptor> description;
};

/// The heuristics' engines, in their order, that are deterministic, precompiled, add in fp32, and fit the
/// workspace. Plans are built only when asked for, since each may load a module.
class Plans {
 public:
  Plans(PlanTarget target, Pattern pattern, const ConvolutionShape& shape,
        Heuristics first = Heuristics::fastest);
  /// The last plan if there are too few. Throws Unsupported if there are none.
  const Descriptor& plan(int index);

 private:
  void ask(Heuristics list);
  void try_next_engine();

  PlanTarget target_;
  ConvolutionShape shape_;
  Descriptor graph_;
  std::vector<Descriptor> engines_;
  std::size_t tried_ = 0;
  std::vector<Descriptor> plans_;
};

}  // namespace brood::cudnn
