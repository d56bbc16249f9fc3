// The two ends of a network: the batch going in, and the classifier and loss.

#include <numeric>

#include "engine/program/units.h"

namespace brood {
namespace {

/// Adds the head's pooling, if any. Returns the features, one row per image, with their gradient.
Tensor build_features(Builder& builder, const Tensor& input, bool flatten) {
  if (flatten) {
    if (input.join_sink.rectified)
      builder.backward(Propagate{input.extent, {input.gradient}, plain_sink(input)});
    return input;
  }
  Tensor features = builder.tensor({input.extent.batch, 1, 1}, input.channels, input.view.channels, {});
  builder.forward(GlobalPool{input.extent, input.view, features.view});
  builder.backward(GlobalPoolBackward{input.extent, features.gradient, plain_sink(input)});
  return features;
}

}  // namespace

Tensor build_input(Builder& builder, const Architecture& architecture) {
  const ProgramOptions& options = builder.options();
  const ImageShape shape = in_patches(options.image, architecture.patch());
  const std::span units(architecture.units);
  const Demand demand =
      demand_of(builder, units.subspan(units.front().kind == UnitKind::stem ? 1 : 0), shape.channels);
  Tensor image = builder.tensor({options.batch, shape.height, shape.width}, shape.channels, demand);
  if (!demand.normalised) image.gradient = {};

  Augment op{.extent = image.extent,
             .image_channels = options.image.channels,
             .output = image.view,
             .labels = builder.labels(),
             .moments = image.moments,
             .training = true,
             .seed = options.seed,
             .padding = options.padding,
             .flip = options.flip,
             .cutout = options.cutout,
             .image_height = options.image.height,
             .image_width = options.image.width,
             .patch = architecture.patch()};
  for (int channel = 0; channel < options.image.channels; ++channel) {
    op.mean[channel] = options.normalisation.mean.at(channel);
    op.inverse_deviation[channel] = 1 / options.normalisation.deviation.at(channel);
  }
  builder.forward(op);
  return image;
}

Tensor build_stem(Builder& /*builder*/, const UnitSite& /*site*/, const Tensor& input) { return input; }

Offset build_head(Builder& builder, const Tensor& input, bool flatten) {
  using Role = ParameterTensor::Role;
  constexpr auto to_end = MemoryPlan::Lifetime::to_end;
  const ProgramOptions& options = builder.options();
  const Tensor features = build_features(builder, input, flatten);
  const int batch = options.batch;
  const int pixels = features.extent.height * features.extent.width;
  const int feature_count = pixels * features.view.channels;
  const int outputs = builder.padded(options.classes);
  ChannelMap classes(options.classes);
  std::iota(classes.begin(), classes.end(), 0);

  const ParameterTensor matrix{.name = "classifier.weight",
                               .role = Role::classifier,
                               .shape = {options.classes, pixels * std::ssize(features.channels)},
                               .outputs = classes,
                               .inputs = features.channels,
                               .taps = pixels,
                               .input_pitch = features.view.channels};
  const std::int64_t weight_count = std::int64_t{outputs} * feature_count;
  const Offset weight_gradient = builder.buffer(weight_count * 4, to_end);
  const Offset weights =
      builder.as_elements(builder.parameter(matrix, weight_count, {.source = weight_gradient}));
  const Offset bias_sums = builder.sums(outputs);
  const int bias = builder.parameter({"classifier.bias", Role::bias, {options.classes}, 0, classes}, outputs,
                                     {.source = bias_sums, .rows = batch, .kind = Segment::Kind::first_sums});
  builder.count_flops(2 * matrix.size());

  const Offset logits = builder.buffer(std::int64_t{batch} * outputs * 4, to_end);
  const Offset gradient = builder.buffer(std::int64_t{batch} * outputs * builder.element_bytes());
  builder.forward(Linear{batch, feature_count, outputs, features.view.offset, weights, logits});
  builder.forward(Loss{batch, options.classes, outputs, options.label_smoothing, logits, builder.master(bias),
                       builder.labels(), gradient, bias_sums});
  builder.backward(LinearBackward{batch, feature_count, outputs, gradient, features.view.offset, weights,
                                  features.gradient.offset, weight_gradient});
  return logits;
}

}  // namespace brood
