// The ops that end a pass.
#include "kernels/cpu/execute.h"
#include "kernels/cpu/simd.h"
#include "kernels/cpu/sums.h"
#include "kernels/errors.h"
#include "kernels/formulas.h"

namespace brood::cpu {
namespace {

template <class Body>
void for_each_segment(const Context& context, Offset table, int count, const Body& body) {
  constexpr int per_task = 8;
  const Segment* segments = at<Segment>(context.arena, table);
  context.team->run((count + per_task - 1) / per_task, [&](int task, Worker& /*worker*/) {
    const int end = std::min(count, (task + 1) * per_task);
    for (int index = task * per_task; index < end; ++index) body(segments[index]);
  });
}

void add_parts(const Segment& segment, Rows parts, float factor, float* gradients) {
  vectorised([=](auto widest) {
    for_each_vector(widest, segment.count, [&](auto width, int index) {
      auto sum = width.load(parts[0] + index);
      for (int part = 1; part < segment.parts; ++part) sum += width.load(parts[part] + index);
      width.store(gradients + index, sum * factor);
    });
  });
}

bool all_finite(const float* values, int count) {
  int finite = 0;
  for (int index = 0; index < count; ++index) finite += is_finite(values[index]) ? 1 : 0;
  return finite == count;
}

}  // namespace

void execute(const Context& context, const Collect& op) {
  const float loss_scale = context.state().loss_scale;
  for_each_segment(context, op.segments, op.segment_count, [&](const Segment& segment) {
    float* gradients = context.floats(op.gradients) + segment.first;
    if (segment.kind == Segment::Kind::half_parts) throw Unsupported("the CPU has no fp16 weight gradients");
    if (segment.kind == Segment::Kind::float_parts) {
      add_parts(segment, {context.floats(segment.source), segment.part_stride}, 1 / loss_scale, gradients);
    } else {
      for (int index = 0; index < segment.count; ++index) {
        gradients[index] = collect_sums(context.arena, segment, index, loss_scale);
      }
    }
    if (!all_finite(gradients, segment.count)) set_flag(context.state().gradient_overflow);
  });
}

void execute(const Context& context, const Update& op) {
  const float rate = learning_rate(op.schedule, context.state());
  for_each_segment(context, op.segments, op.segment_count, [&](const Segment& segment) {
    const float* gradients = context.floats(op.gradients) + segment.first;
    float* parameters = context.floats(op.parameters) + segment.first;
    if (segment.is_statistic()) {
      for (int index = 0; index < segment.count; ++index) {
        parameters[index] = track(parameters[index], gradients[index]);
      }
    } else if (context.state().gradient_overflow == 0 && !segment.orthogonal) {
      float* velocities = context.floats(op.velocities) + segment.first;
      const float decay = segment.decays ? op.weight_decay : 0;
      vectorised([=](auto /*widest*/) {
        for (int index = 0; index < segment.count; ++index) {
          parameters[index] =
              descend(op, rate, decay, parameters[index], gradients[index], velocities[index]);
        }
      });
    }
  });
}

void execute(const Context& context, const Advance& op) {
  advance(context.state(), op.training);
  if (op.sums != absent) std::fill_n(at<SumPair>(context.arena, op.sums), op.sum_count, SumPair{});
}

}  // namespace brood::cpu
