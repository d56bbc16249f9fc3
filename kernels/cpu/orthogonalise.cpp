// Muon: a task per matrix.
#include <numeric>

#include "kernels/cpu/execute.h"
#include "kernels/cpu/onednn.h"
#include "kernels/cpu/simd.h"
#include "kernels/formulas.h"
#include "kernels/muon.h"

namespace brood::cpu {
namespace {

/// `count` is a multiple of `channel_multiple`.
float sum_of_squares(const float* values, int count) {
  constexpr Width<channel_multiple> width;
  auto sums = width.zero();
  for (int index = 0; index < count; index += channel_multiple) {
    sums += width.load(values + index) * width.load(values + index);
  }
  std::array<float, channel_multiple> lanes{};
  width.store(lanes.data(), sums);
  return std::reduce(lanes.begin(), lanes.end());
}

/// result = gain · result + addend_gain · addend
void combine(int count, float gain, float* result, float addend_gain, const float* addend) {
  vectorised([=](auto /*widest*/) {
    for (int index = 0; index < count; ++index)
      result[index] = gain * result[index] + addend_gain * addend[index];
  });
}

void find_direction(const Context& context, const Orthogonalise& op, const muon::Scratch& scratch) {
  const int size = scratch.matrix.size();
  const float* gradients = context.floats(op.gradients) + scratch.matrix.first;
  float* velocities = context.floats(op.velocities) + scratch.matrix.first;
  float* direction = scratch.direction(0);
  vectorised([=, momentum = op.momentum](auto /*widest*/) {
    for (int index = 0; index < size; ++index) {
      direction[index] = muon::accelerate(momentum, gradients[index], velocities[index]);
    }
  });
  combine(size, muon::inverse_length(sum_of_squares(direction, size)), direction, 0, gradients);
  for (int index = 0; index < muon::products; ++index) {
    const muon::Product next = scratch.product(index);
    library_product(next.rows, next.columns, next.depth, {next.left}, {next.right, next.right_transposed},
                    next.result);
    if (next.addend != nullptr) {
      combine(next.rows * next.columns, next.gain, next.result, next.addend_gain, next.addend);
    }
  }
}

}  // namespace

void execute(const Context& context, const Orthogonalise& op) {
  if (context.state().gradient_overflow != 0) return;
  const float rate = learning_rate(op.schedule, context.state());
  context.team->run(op.matrix_count, [&](int task, Worker& /*worker*/) {
    // The last layers are the widest, so they start first.
    const muon::Scratch scratch(context.arena, op, op.matrix_count - 1 - task);
    find_direction(context, op, scratch);
    const int columns = scratch.matrix.columns;
    const Rows weights{context.floats(op.parameters) + scratch.matrix.first, columns};
    const Rows direction{scratch.direction(muon::iterations), columns};
    for (int row = 0; row < scratch.matrix.rows; ++row) {
      combine(columns, muon::inverse_length(sum_of_squares(weights[row], columns)), weights[row], -rate,
              direction[row]);
    }
  });
}

}  // namespace brood::cpu
