#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string>

#include "kernels/formulas.h"
#include "kernels/muon.h"
#include "tests/reference/operands.h"

namespace brood::reference {
namespace {

std::vector<Segment> read_segments(const HostArena& arena, Offset table, int count) {
  std::vector<Segment> segments(count);
  for (int index = 0; index < count; ++index) {
    segments[index] = arena.get<Segment>(table + index * Offset{sizeof(Segment)});
  }
  return segments;
}

/// A segment's run in an array indexed as the parameters.
Place run_of(const Segment& segment, Offset array, Format format = Format::float32) {
  return {array + Offset{segment.first} * bytes_of(format), format, 1, segment.count};
}

std::string name_of(const std::string& array, const Segment& segment) {
  return array + " from " + std::to_string(segment.first) + ", segment kind " +
         std::to_string(static_cast<int>(segment.kind));
}

Matrix collected(const Segment& segment, const HostArena& arena) {
  using Kind = Segment::Kind;
  const double rows = segment.rows;
  const double scale = arena.state().loss_scale;
  const auto scaled = [&](const std::vector<double>& values, double factor) {
    return tabulate(1, segment.count, [&](int, int index) { return factor * values[index]; });
  };
  if (segment.is_statistic()) {
    const Statistics statistics = read_moments(arena, segment.source, segment.count);
    return segment.kind == Kind::mean ? scaled(statistics.mean, 1)
                                      : scaled(statistics.variance, rows > 1 ? rows / (rows - 1) : 1);
  }
  if (segment.kind == Kind::first_sums || segment.kind == Kind::second_sums) {
    const int member = segment.kind == Kind::first_sums ? 0 : 1;
    return scaled(read_sums(arena, segment.source, member, segment.count, gradient_unit), rows / scale);
  }
  const Format format = segment.kind == Kind::half_parts ? Format::float16 : Format::float32;
  return scaled(
      arena
          .load({segment.source, format, 1, segment.count, segment.count, segment.parts, segment.part_stride})
          .values,
      1 / scale);
}

double rate_at(const Schedule& schedule, const StepState& state) {
  const double step = state.schedule_origin + state.schedule_pace * static_cast<double>(state.step);
  const auto next = std::upper_bound(schedule.step, schedule.step + schedule.knots, step) - schedule.step;
  if (next == 0) return schedule.rate[0];
  if (next == schedule.knots) return schedule.rate[next - 1];
  return std::lerp(double{schedule.rate[next - 1]}, double{schedule.rate[next]},
                   (step - static_cast<double>(schedule.step[next - 1])) /
                       static_cast<double>(schedule.step[next] - schedule.step[next - 1]));
}

/// Measured against the change, which is far smaller than the parameters.
Expectation expect_change(const Update& op, const Segment& segment, const Matrix& parameters,
                          const Matrix& change) {
  const Matrix rounding =
      tabulate(1, segment.count, [&](int, int index) { return std::abs(parameters(0, index)) * 0x1p-22; });
  return {name_of("parameters", segment),
          run_of(segment, op.parameters),
          change,
          single_tolerance,
          rounding,
          rounding,
          true};
}

void expect_tracking(Expectations& list, const Update& op, const Segment& segment, const HostArena& arena) {
  const Matrix running = arena.load(run_of(segment, op.parameters));
  const Matrix batch = arena.load(run_of(segment, op.gradients));
  list.push_back(expect_change(op, segment, running, tabulate(1, segment.count, [&](int, int index) {
                                 return 0.1 * (batch(0, index) - running(0, index));
                               })));
  if (op.elements != absent) list.push_back({"unused", run_of(segment, op.elements, arena.elements())});
}

void expect_elements(Expectations& list, const auto& op, const Segment& segment, const Context& context) {
  if (op.elements == absent) return;
  Matrix rounded = context.after.load(run_of(segment, op.parameters));
  for (double& value : rounded.values) value = from_half(to_half(value));
  list.push_back(
      {name_of("elements", segment), run_of(segment, op.elements, context.before.elements()), rounded});
}

void expect_descent(Expectations& list, const Update& op, const Segment& segment, const Context& context) {
  const HostArena& arena = context.before;
  const double rate = rate_at(op.schedule, arena.state());
  const Matrix parameters = arena.load(run_of(segment, op.parameters));
  const Matrix gradients = arena.load(run_of(segment, op.gradients));
  Matrix velocities = arena.load(run_of(segment, op.velocities));
  Matrix change(1, segment.count);
  for (int index = 0; index < segment.count; ++index) {
    const double gradient =
        gradients(0, index) + (segment.decays ? op.weight_decay * parameters(0, index) : 0);
    const double velocity = velocities(0, index) = op.momentum * velocities(0, index) + gradient;
    change(0, index) = -rate * (op.nesterov ? gradient + op.momentum * velocity : velocity);
  }
  list.push_back(expect_change(op, segment, parameters, change));
  list.push_back(
      {name_of("velocities", segment), run_of(segment, op.velocities), velocities, single_tolerance});
  expect_elements(list, op, segment, context);
}

Matrix times(const Matrix& left, const Matrix& right) {
  Matrix product(left.rows, right.columns);
  for (int row = 0; row < left.rows; ++row) {
    for (int inner = 0; inner < left.columns; ++inner) {
      for (int column = 0; column < right.columns; ++column)
        product(row, column) += left(row, inner) * right(inner, column);
    }
  }
  return product;
}

Matrix nearly_orthogonal(Matrix x) {
  const double norm = std::sqrt(std::inner_product(x.values.begin(), x.values.end(), x.values.begin(), 0.0));
  for (double& value : x.values) value /= norm;
  for (int iteration = 0; iteration < 3; ++iteration) {
    const Matrix gram =
        times(x, tabulate(x.columns, x.rows, [&](int row, int column) { return x(column, row); }));
    const Matrix cubic = times(gram, x);
    const Matrix quintic = times(gram, cubic);
    for (std::size_t index = 0; index < x.values.size(); ++index) {
      x.values[index] =
          3.4445 * x.values[index] - 4.775 * cubic.values[index] + 2.0315 * quintic.values[index];
    }
  }
  return x;
}

void expect_muon(Expectations& list, const Orthogonalise& op, const WeightMatrix& matrix,
                 const Context& context) {
  const HostArena& arena = context.before;
  const Segment whole{.first = matrix.first, .count = matrix.size()};
  const Matrix gradients = arena.load(run_of(whole, op.gradients));
  Matrix velocities = arena.load(run_of(whole, op.velocities));
  Matrix direction(matrix.rows, matrix.columns);
  for (int index = 0; index < whole.count; ++index) {
    velocities(0, index) = op.momentum * velocities(0, index) + gradients(0, index);
    direction.values[index] = gradients(0, index) + op.momentum * velocities(0, index);
  }
  direction = nearly_orthogonal(direction);
  Matrix weights = arena.load(run_of(whole, op.parameters));
  for (int row = 0; row < matrix.rows; ++row) {
    double* first = &weights(0, row * matrix.columns);
    const double length = std::sqrt(std::inner_product(first, first + matrix.columns, first, 0.0));
    for (int column = 0; column < matrix.columns && length > 0; ++column) {
      first[column] = first[column] / length - rate_at(op.schedule, arena.state()) * direction(row, column);
    }
  }
  list.push_back({name_of("parameters", whole), run_of(whole, op.parameters), weights, single_tolerance});
  list.push_back({name_of("velocities", whole), run_of(whole, op.velocities), velocities, single_tolerance});
  expect_elements(list, op, whole, context);
  allow(list, op.scratch + matrix.scratch * 4, muon::scratch_floats(matrix) * 4);
}

StepState after_training(StepState state) {
  ++state.step;
  ++state.steps_since_overflow;
  if (state.gradient_overflow != 0) {
    state.steps_since_overflow = 0;
    if (state.loss_scale > 1.0F / 16) {
      state.loss_scale /= 2;
    } else {
      state.diverged = 1;
    }
  } else if (state.steps_since_overflow == 1000) {
    state.steps_since_overflow = 0;
    if (state.loss_scale < 65536) state.loss_scale *= 2;
  }
  state.gradient_overflow = 0;
  return state;
}

}  // namespace

Expectations expect(const Collect& op, const Context& context) {
  Expectations list;
  for (const Segment& segment : read_segments(context.before, op.segments, op.segment_count)) {
    Matrix values = collected(segment, context.before);
    if (!std::ranges::all_of(values.values, [](double value) { return std::isfinite(value); })) {
      list.push_back(expect_exactly("state.gradient_overflow", offsetof(StepState, gradient_overflow),
                                    Format::int32, 1));
      values = {};
    }
    list.push_back({name_of("gradients", segment), run_of(segment, op.gradients), values, single_tolerance});
  }
  return list;
}

Expectations expect(const Orthogonalise& op, const Context& context) {
  Expectations list;
  for (int index = 0; index < op.matrix_count && context.before.state().gradient_overflow == 0; ++index) {
    expect_muon(list, op,
                context.before.get<WeightMatrix>(op.matrices + index * Offset{sizeof(WeightMatrix)}),
                context);
  }
  return list;
}

Expectations expect(const Update& op, const Context& context) {
  Expectations list;
  for (const Segment& segment : read_segments(context.before, op.segments, op.segment_count)) {
    if (segment.is_statistic()) {
      expect_tracking(list, op, segment, context.before);
    } else if (context.before.state().gradient_overflow == 0 && !segment.orthogonal) {
      expect_descent(list, op, segment, context);
    }
  }
  return list;
}

Expectations expect(const Advance& op, const Context& context) {
  StepState state = context.before.state();
  if (op.training) {
    state = after_training(state);
  } else {
    ++state.evaluation_batch;
  }
  Expectations list{
      expect_exactly("state.step", offsetof(StepState, step), Format::int64, static_cast<double>(state.step)),
      expect_exactly("state.evaluation_batch", offsetof(StepState, evaluation_batch), Format::int64,
                     static_cast<double>(state.evaluation_batch)),
      expect_exactly("state.loss_scale", offsetof(StepState, loss_scale), Format::float32, state.loss_scale),
      expect_exactly("state.steps_since_overflow", offsetof(StepState, steps_since_overflow), Format::int32,
                     state.steps_since_overflow),
      expect_exactly("state.gradient_overflow", offsetof(StepState, gradient_overflow), Format::int32,
                     state.gradient_overflow),
      expect_exactly("state.diverged", offsetof(StepState, diverged), Format::int32, state.diverged)};
  list.push_back({"sums", {op.sums, Format::int64, op.sum_count, 2}, Matrix(op.sum_count, 2)});
  return list;
}

}  // namespace brood::reference
