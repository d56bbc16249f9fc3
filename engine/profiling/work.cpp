#include "engine/profiling/work.h"

#include <algorithm>

#include "engine/profiling/operands.h"
#include "kernels/muon.h"

namespace brood {
namespace {

/// What `operands_of` leaves out.
struct OtherWork {
  std::int64_t element_bytes;
  std::int64_t parameters;

  Work operator()(const Augment& op) const {
    return {std::int64_t{op.extent.rows()} * op.image_channels * op.patch * op.patch};
  }
  Work operator()(const Convolve& op) const { return {0, 2 * shape_of(op).weights() * op.extent.rows()}; }
  Work operator()(const ConvolveBackward& op) const {
    return {0, (op.sink.present() ? 4 : 2) * shape_of(op).weights() * op.extent.rows()};
  }
  Work operator()(const Linear& op) const {
    return {0, std::int64_t{2} * op.batch * op.features * op.outputs};
  }
  Work operator()(const LinearBackward& op) const {
    return {0, std::int64_t{4} * op.batch * op.features * op.outputs};
  }
  Work operator()(const Collect& /*op*/) const { return {parameters * (element_bytes + 4)}; }
  Work operator()(const Update& op) const {
    constexpr int floats_moved = 5;  // the gradient in; the parameter and its velocity in and out
    return {parameters * (floats_moved * 4 + (op.elements == absent ? 0 : element_bytes))};
  }
  Work operator()(const Advance& op) const { return {op.sum_count * std::int64_t{sizeof(SumPair)}}; }
  Work operator()(const auto& /*op*/) const { return {}; }
};

}  // namespace

Work work_of(Op op, int element_bytes, std::int64_t parameters) {
  Work work = std::visit(OtherWork{element_bytes, parameters}, op);
  const std::vector<Operand> operands = operands_of(op);
  for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
    const bool counted = std::any_of(operands.begin(), operand, [&](const Operand& earlier) {
      return *earlier.offset == *operand->offset && earlier.use == operand->use;
    });
    if (!counted && operand->use != Operand::Use::named)
      work.bytes += operand->rows * operand->columns * operand->value_bytes(element_bytes);
  }
  return work;
}

Work work_of(const Op& op, const Program& program) {
  return work_of(op, program.elements == absent ? 4 : 2, program.parameter_count);
}

Work work_of(const Program& program) {
  Work work;
  for (const Op& op : program.training.ops) work += work_of(op, program);
  for (const WeightMatrix& matrix : program.matrices) {
    work.flops +=
        std::int64_t{2} * muon::iterations * matrix.rows * matrix.rows * (2 * matrix.columns + matrix.rows);
  }
  return work;
}

}  // namespace brood
