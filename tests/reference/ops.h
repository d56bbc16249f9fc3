// Every op of kernels/ops.h in plain float64, written from its contract alone.
#pragma once

#include <vector>

#include "kernels/target.h"
#include "tests/reference/expectation.h"

namespace brood::reference {

struct Context {
  const HostArena& before;
  /// Consulted only where the contract refers to an output as stored, and for the sign of a value that is
  /// within rounding of zero.
  const HostArena& after;
  const Target& target;
  ImageSpan images;  ///< in host memory
};

using Expectations = std::vector<Expectation>;

/// All that the op may write. It does not model overflow, except for `Collect`'s.
Expectations expectations(const Op& op, const Context& context);

/// Turns `after` into what the op should have made of `before`.
void execute(const Op& op, const HostArena& before, HostArena& after, const Target& target, ImageSpan images);

// forward_ops.cpp
Expectations expect(const Augment& op, const Context& context);
Expectations expect(const Convolve& op, const Context& context);
Expectations expect(const Join& op, const Context& context);
Expectations expect(const Pool& op, const Context& context);
Expectations expect(const GlobalPool& op, const Context& context);
Expectations expect(const Linear& op, const Context& context);
Expectations expect(const Loss& op, const Context& context);

// backward_ops.cpp
Expectations expect(const LinearBackward& op, const Context& context);
Expectations expect(const GlobalPoolBackward& op, const Context& context);
Expectations expect(const PoolBackward& op, const Context& context);
Expectations expect(const Propagate& op, const Context& context);
Expectations expect(const ConvolveBackward& op, const Context& context);

// update_ops.cpp
Expectations expect(const Collect& op, const Context& context);
Expectations expect(const Orthogonalise& op, const Context& context);
Expectations expect(const Update& op, const Context& context);
Expectations expect(const Advance& op, const Context& context);

}  // namespace brood::reference
