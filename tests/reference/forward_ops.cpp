#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "kernels/augment.h"
#include "kernels/formulas.h"
#include "tests/reference/operands.h"

namespace brood::reference {
namespace {

/// An output and its moments. They are those of the output as stored, so they can be held to a tighter bound.
Expectations expect_output(const Context& context, View view, Offset moments, Tensor tensor) {
  const int rows = tensor.values.rows;
  Expectations list;
  list.push_back(expect_tensor("output", context.before, view, std::move(tensor)));
  if (moments == absent) return list;
  const double tolerance = std::max(single_tolerance, element_tolerance(context.before) / 5);
  Matrix stored = context.after.load(view, rows);
  list.push_back(expect_means("moments.first", moments, 0, moment_unit, stored, tolerance));
  for (double& value : stored.values) value *= value;
  list.push_back(expect_means("moments.second", moments, 1, moment_unit, stored, tolerance));
  return list;
}

/// Lets an average that happens to be zero come out as a rounding error, outside the padding.
Tensor with_rounding(Matrix values) {
  Matrix floors = column_sizes(values);
  for (double& floor : floors.values) floor /= 2;
  return {std::move(values), std::move(floors)};
}

double augmented(const Augment& op, ImageSpan images, const Sample& sample, int y, int x, int channel) {
  const auto within = [](int value, int first, int count) { return value >= first && value < first + count; };
  const int place = channel % (op.patch * op.patch);
  channel /= op.patch * op.patch;
  y = y * op.patch + place / op.patch;
  x = x * op.patch + place % op.patch;
  if (within(y, sample.cut_top, sample.cut_side) && within(x, sample.cut_left, sample.cut_side)) return 0;
  const int height = op.image_height;
  const int width = op.image_width;
  y += sample.shift_y;
  x = sample.shift_x + (sample.mirrored ? width - 1 - x : x);
  const double pixel =
      within(y, 0, height) && within(x, 0, width)
          ? images.pixels[((sample.image * height + y) * width + x) * op.image_channels + channel]
          : 0;
  return (pixel - op.mean[channel]) * op.inverse_deviation[channel];
}

Expectations expect_predictions(const Loss& op, const Context& context, const Matrix& logits,
                                const std::vector<int>& labels) {
  const auto labelled = static_cast<int>(std::ranges::count_if(labels, [](int label) { return label >= 0; }));
  const Offset first = op.predictions + context.before.state().evaluation_batch * op.batch * Offset{4};
  return {{"predictions", {first, Format::int32, labelled}, tabulate(labelled, 1, [&](int image, int) {
             const double* row = &logits(image, 0);
             return static_cast<double>(std::max_element(row, row + op.classes) - row);
           })}};
}

Expectations expect_loss(const Loss& op, const Context& context, const Matrix& logits,
                         const std::vector<int>& labels) {
  CrossEntropy loss = cross_entropy(logits, op.classes, labels, op.label_smoothing);
  const double scale = context.before.state().loss_scale;
  for (double& value : loss.gradient.values) value *= scale;
  const Matrix floors = tabulate(1, op.outputs, [&](int, int label) {
    return label < op.classes ? 1e-3 * scale / op.batch : 0;  // a probability near 1 cancels its target
  });
  Expectations list{{"state.loss",
                     {offsetof(StepState, loss), Format::int64},
                     Matrix(1, 1, loss.mean * loss_unit),
                     single_tolerance,
                     Matrix(1, 1, loss_unit),
                     {},
                     true},
                    expect_tensor("gradient", context.before, {op.gradient, op.outputs, op.outputs},
                                  {loss.gradient, floors}),
                    expect_means("bias_sums", op.bias_sums, 0, gradient_unit, loss.gradient,
                                 element_tolerance(context.before), floors)};
  list.push_back({"unused", sum_place(op.bias_sums, 1, op.outputs)});
  return list;
}

}  // namespace

Expectations expect(const Augment& op, const Context& context) {
  const int pixels = op.extent.height * op.extent.width;
  Matrix output(op.extent.rows(), op.output.channels);
  Matrix labels(op.extent.batch, 1, -1);
  for (int place = 0; place < op.extent.batch; ++place) {
    const Sample sample = draw_sample(op, context.before.state(), context.images.count, place);
    if (sample.image < 0) continue;
    labels(place, 0) = context.images.labels[sample.image];
    for (int pixel = 0; pixel < pixels; ++pixel) {
      for (int channel = 0; channel < op.image_channels * op.patch * op.patch; ++channel) {
        output(place * pixels + pixel, channel) =
            augmented(op, context.images, sample, pixel / op.extent.width, pixel % op.extent.width, channel);
      }
    }
  }
  Expectations list = expect_output(context, op.output, op.moments, {std::move(output)});
  list.push_back({"labels", {op.labels, Format::int32, op.extent.batch}, labels});
  return list;
}

Expectations expect(const Convolve& op, const Context& context) {
  const int inputs = op.input.view.channels;
  const Tensor input = read(context.before, op.input, op.extent.rows(), true);
  const Matrix weights =
      read_weights(context.before, op.weights, op.output.channels, op.kernel * op.kernel * inputs);
  const Matrix floors = tabulate(1, weights.rows, [&](int, int output) {
    double floor = 0;
    for (int place = 0; place < weights.columns; ++place) {
      floor = std::hypot(floor, weights(output, place) * input.floors(0, place % inputs));
    }
    return floor;
  });
  const Matrix values = convolve(op.extent, op.kernel, input.values, weights);
  Expectations list =
      expect_output(context, op.output, op.moments, {values, at_least_column_sizes(floors, values)});
  const ConvolutionNeeds needs = context.target.needs(shape_of(op));
  allow(list, op.saved, needs.saved_bytes);
  allow(list, op.scratch, needs.forward_scratch_bytes);
  return list;
}

Expectations expect(const Join& op, const Context& context) {
  const int rows = op.extent.rows();
  const Tensor main = read(context.before, op.main, rows, false);
  const Tensor shortcut = op.shortcut.view.present()
                              ? read(context.before, op.shortcut, rows, false)
                              : Tensor{Matrix(rows, op.output.channels), Matrix(1, op.output.channels)};
  return expect_output(context, op.output, op.moments,
                       {tabulate(rows, op.output.channels,
                                 [&](int row, int channel) {
                                   return std::max(main.values(row, channel) + shortcut.values(row, channel),
                                                   0.0);
                                 }),
                        tabulate(1, op.output.channels, [&](int, int channel) {
                          return std::hypot(main.floors(0, channel), shortcut.floors(0, channel));
                        })});
}

Expectations expect(const Pool& op, const Context& context) {
  const Matrix input = context.before.load(op.input, op.extent.rows());
  return expect_output(context, op.output, op.moments,
                       with_rounding(pool(op.extent, op.kind == Pooling::max, input)));
}

Expectations expect(const GlobalPool& op, const Context& context) {
  const Matrix input = context.before.load(op.input, op.extent.rows());
  return expect_output(context, op.output, absent, with_rounding(image_means(op.extent, input)));
}

Expectations expect(const Linear& op, const Context& context) {
  const Matrix input = context.before.load(View{op.input, op.features, op.features}, op.batch);
  const Matrix weights = read_weights(context.before, op.weights, op.outputs, op.features);
  return {{"logits",
           {op.logits, Format::float32, op.batch, op.outputs},
           convolve({op.batch, 1, 1}, 1, input, weights),
           single_tolerance}};
}

Expectations expect(const Loss& op, const Context& context) {
  const Place place{op.logits, Format::float32, op.batch, op.outputs};
  const Matrix unbiased = context.before.load(place);
  const std::vector<double> bias = context.before.floats(op.bias, op.classes);
  // Rounded as stored, since that decides ties.
  const Matrix logits = tabulate(op.batch, op.outputs, [&](int image, int label) {
    return static_cast<float>(unbiased(image, label) + (label < op.classes ? bias[label] : 0));
  });
  std::vector<int> labels;
  for (const double label : context.before.load({op.labels, Format::int32, op.batch}).values) {
    labels.push_back(static_cast<int>(label));
  }
  Expectations list = op.gradient != absent ? expect_loss(op, context, logits, labels)
                                            : expect_predictions(op, context, logits, labels);
  list.push_back({"logits", place, logits, single_tolerance});
  return list;
}

}  // namespace brood::reference
