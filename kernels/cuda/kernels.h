// Our kernels for every op but convolutions and the classifier. Each call enqueues on the site's stream.
#pragma once

#include "kernels/cuda/runtime.h"
#include "kernels/ops.h"

namespace brood::cuda {

/// Copies `input` to `output` unless that is absent, and adds its moments or only checks it for overflow.
struct Measure {
  Extent extent;
  View input;
  View output;
  Offset moments = absent;
};

void enqueue(const Site& site, const Augment& op, ImageSpan images);
void enqueue(const Site& site, const Join& op);
void enqueue(const Site& site, const Pool& op);
void enqueue(const Site& site, const GlobalPool& op);
void enqueue(const Site& site, const Measure& op);
void enqueue(const Site& site, const Loss& op);
void enqueue(const Site& site, const GlobalPoolBackward& op);
void enqueue(const Site& site, const PoolBackward& op);
void enqueue(const Site& site, const Propagate& op);
void enqueue(const Site& site, const Collect& op);
void enqueue(const Site& site, const Orthogonalise& op);
void enqueue(const Site& site, const Update& op);
void enqueue(const Site& site, const Advance& op);

}  // namespace brood::cuda
