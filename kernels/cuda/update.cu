// The end of a step. `Collect` and `Update` take a block per segment.

#include "kernels/cuda/kernels.h"
#include "kernels/cuda/sums.h"

namespace brood::cuda {
namespace {

constexpr int update_threads = 256;

/// Adds a segment's fp16 parts: threads share the parts of a group, and leave their sums in shared memory.
/// Returns how many arrays of `segment.count` floats that makes.
BROOD_DEVICE int add_half_parts(char* arena, const Segment& segment, float* shared) {
  const Walk walk = walk_over(segment.count / group_channels);
  const Vector* parts = at<Vector>(arena, segment.source) + walk.group;
  const std::int64_t stride = segment.part_stride / group_channels;
  Floats sum{};
  visit_rows<8>(
      walk, segment.parts, [&](int part) { return load(parts + part * stride); },
      [&](int /*part*/, Vector values) { sum += unpack(values); });
  reinterpret_cast<Floats*>(shared)[thread_index()] = sum;
  sync_block();
  return walk.step < segment.parts ? walk.step : segment.parts;
}

BROOD_KERNEL(update_threads, 4) collect_kernel(char* arena, BROOD_ARGUMENT Collect op) {
  const Segment segment = at<Segment>(arena, op.segments)[block_x()];
  StepState& state = state_of(arena);
  const float* parts = at<float>(arena, segment.source);
  std::int64_t stride = segment.part_stride;
  int part_count = segment.parts;
  if (segment.kind == Segment::Kind::half_parts) {
    auto* shared = reinterpret_cast<float*>(shared_memory());
    part_count = add_half_parts(arena, segment, shared);
    parts = shared;
    stride = segment.count;
  }
  for (int index = thread_index(); index < segment.count; index += update_threads) {
    float value = 0;
    if (segment.kind == Segment::Kind::half_parts || segment.kind == Segment::Kind::float_parts) {
      for (int part = 0; part < part_count; ++part) value += parts[part * stride + index];
      value /= state.loss_scale;
    } else {
      value = collect_sums(arena, segment, index, state.loss_scale);
    }
    at<float>(arena, op.gradients)[segment.first + index] = value;
    if (!is_finite(value)) state.gradient_overflow = 1;
  }
}

struct alignas(16) Quad {
  float value[4];
};

BROOD_KERNEL(update_threads, 4) update_kernel(char* arena, BROOD_ARGUMENT Update op) {
  static_assert(Segment::max_count == 4 * update_threads);
  const Segment segment = at<Segment>(arena, op.segments)[block_x()];
  const StepState& state = state_of(arena);
  if (4 * thread_index() >= segment.count || segment.orthogonal) return;
  if (state.gradient_overflow != 0 && !segment.is_statistic()) return;
  const int place = segment.first / 4 + thread_index();
  const Quad gradient = at<Quad>(arena, op.gradients)[place];
  Quad parameter = at<Quad>(arena, op.parameters)[place];
  Quad velocity = at<Quad>(arena, op.velocities)[place];
  const float rate = learning_rate(op.schedule, state);
#pragma unroll
  for (int index = 0; index < 4; ++index) {
    float& value = parameter.value[index];
    value = segment.is_statistic() ? track(value, gradient.value[index])
                                   : descend(op, rate, segment.decays ? op.weight_decay : 0, value,
                                             gradient.value[index], velocity.value[index]);
  }
  at<Quad>(arena, op.parameters)[place] = parameter;
  at<Quad>(arena, op.velocities)[place] = velocity;
  at<std::uint64_t>(arena, op.elements)[place] = pack(parameter.value[0], parameter.value[1]) |
                                                 std::uint64_t{pack(parameter.value[2], parameter.value[3])}
                                                     << 32;
}

BROOD_KERNEL(update_threads, 4) advance_kernel(char* arena, BROOD_ARGUMENT Advance op) {
  static_assert(sizeof(SumPair) == sizeof(Vector));
  const int index = block_x() * update_threads + thread_index();
  if (index == 0) advance(state_of(arena), op.training);
  if (index < op.sum_count) at<Vector>(arena, op.sums)[index] = {};
}

}  // namespace

void enqueue(const Site& site, const Collect& op) {
  launch(site, collect_kernel, {op.segment_count, 1, update_threads, update_threads * sizeof(Floats)}, op);
}

void enqueue(const Site& site, const Update& op) {
  launch(site, update_kernel, {op.segment_count, 1, update_threads, 0}, op);
}

void enqueue(const Site& site, const Advance& op) {
  launch(site, advance_kernel, {op.sum_count / update_threads + 1, 1, update_threads, 0}, op);
}

}  // namespace brood::cuda
