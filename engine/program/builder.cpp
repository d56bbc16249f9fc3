#include "engine/program/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/errors.h"
#include "kernels/muon.h"

namespace brood {
namespace {

using Lifetime = MemoryPlan::Lifetime;
using Role = ParameterTensor::Role;

constexpr std::int64_t max_index = std::numeric_limits<int>::max();
constexpr int max_channels = 16384;
constexpr int parameter_alignment = 64;
constexpr auto pair_bytes = static_cast<Offset>(sizeof(SumPair));

Offset advanced(Offset offset, std::int64_t bytes) { return offset == absent ? absent : offset + bytes; }

std::int64_t source_bytes(Segment::Kind kind) {
  if (kind == Segment::Kind::float_parts) return 4;
  return kind == Segment::Kind::half_parts ? 2 : pair_bytes;
}

/// Turns a training pass's forward op into its evaluation twin.
struct ForEvaluation {
  Offset predictions;

  void operator()(Augment& op) const {
    op.training = false;
    op.moments = absent;
  }
  void operator()(Convolve& op) const { op.moments = op.input.norm.moments = op.saved = absent; }
  void operator()(Join& op) const { op.moments = op.main.norm.moments = op.shortcut.norm.moments = absent; }
  void operator()(Pool& op) const { op.moments = absent; }
  void operator()(Loss& op) const {
    op.gradient = op.bias_sums = absent;
    op.predictions = predictions;
  }
  void operator()(auto& /*op*/) const {}
};

}  // namespace

Builder::Builder(const ProgramOptions& options, const Target& target) : options_(options), target_(target) {
  plan_.create(sizeof(StepState), Lifetime::always);
  parameters_ = plan_.create(0, Lifetime::always);
  velocities_ = plan_.create(0, Lifetime::always);
  elements_ = target.element_bytes == 4 ? absent : plan_.create(0, Lifetime::always);
  gradients_ = plan_.create(0, Lifetime::always);
  sums_ = plan_.create(0, Lifetime::always);
  predictions_ =
      plan_.create(Offset{4} * std::max(options.evaluation_images, options.batch), Lifetime::always);
  segment_table_ = plan_.create(0, Lifetime::always);
  matrix_table_ = plan_.create(0, Lifetime::always);
  labels_ = plan_.create(Offset{4} * options.batch);
}

int Builder::padded(int channels) const {
  return (channels + target_.channel_multiple - 1) / target_.channel_multiple * target_.channel_multiple;
}

void Builder::begin_unit(int unit) {
  unit_ = unit;
  program_.summary.emplace_back();
}

void Builder::forward(const Op& op) {
  program_.training.ops.push_back(op);
  program_.training.units.push_back(unit_);
}

void Builder::backward(const Op& op) {
  backward_.ops.push_back(op);
  backward_.units.push_back(unit_);
}

Offset Builder::buffer(std::int64_t bytes, Lifetime lifetime) {
  return bytes == 0 ? absent : plan_.create(bytes, lifetime);
}

View Builder::buffer(Extent extent, int channels, int pitch) {
  const double values = 1.0 * extent.batch * extent.height * extent.width * pitch;
  if (pitch > max_channels || values > max_index) {
    throw OutOfMemory(fmt::format("a {}x{}x{}x{} tensor is past the limit of {} channels or 2^31 values",
                                  extent.batch, pitch, extent.height, extent.width, max_channels));
  }
  return {buffer(static_cast<std::int64_t>(values) * element_bytes()), channels, pitch};
}

Offset Builder::sums(int channels) { return plan_.append(sums_, channels * pair_bytes); }

Tensor Builder::tensor(Extent extent, ChannelMap channels, int physical_channels, Demand demand) {
  const int pitch = physical_channels + demand.appended_channels;
  Tensor tensor{extent, buffer(extent, physical_channels, pitch), std::move(channels)};
  tensor.gradient = buffer(extent, physical_channels, pitch);
  if (demand.normalised) {
    tensor.moments = sums(pitch);
    tensor.shared_sums = sums(pitch);
  }
  return tensor;
}

Tensor Builder::tensor(Extent extent, int channels, Demand demand) {
  ChannelMap map(channels);
  std::iota(map.begin(), map.end(), 0);
  return tensor(extent, std::move(map), padded(channels), demand);
}

Tensor Builder::intermediate(Extent extent, int channels) {
  Tensor result = tensor(extent, channels, {});
  result.moments = sums(result.view.channels);
  return result;
}

Tensor Builder::slice(const Tensor& tensor, int first, int count) const {
  const auto narrowed = [&](View view) {
    return View{view.offset + Offset{first} * element_bytes(), count, view.pitch};
  };
  return {.extent = tensor.extent,
          .view = narrowed(tensor.view),
          .moments = advanced(tensor.moments, first * pair_bytes),
          .gradient = narrowed(tensor.gradient),
          .shared_sums = advanced(tensor.shared_sums, first * pair_bytes)};
}

int Builder::reserve_parameters(std::int64_t count) {
  const int first = program_.parameter_count;
  const std::int64_t end =
      (first + count + parameter_alignment - 1) / parameter_alignment * parameter_alignment;
  if (end > max_index) throw OutOfMemory("the network is past the limit of 2^31 parameters");
  program_.parameter_count = static_cast<int>(end);
  return first;
}

int Builder::parameter(ParameterTensor tensor, std::int64_t physical_count, Segment gradient) {
  const int first = reserve_parameters(physical_count);
  const bool is_weight = tensor.role == Role::convolution || tensor.role == Role::classifier;
  gradient.decays = tensor.trainable() && (is_weight || options_.decay_norms);
  gradient.orthogonal = tensor.role == Role::convolution && options_.muon_share > 0;
  if (gradient.orthogonal) {
    const int columns = tensor.taps * tensor.input_pitch;
    program_.matrices.push_back({first, static_cast<int>(physical_count / columns), columns});
  }
  gradient.part_stride = static_cast<int>(physical_count);
  for (int done = 0; done < physical_count; done += Segment::max_count) {
    Segment& segment = program_.segments.emplace_back(gradient);
    segment.source += done * source_bytes(gradient.kind);
    segment.first = first + done;
    segment.count = std::min(Segment::max_count, static_cast<int>(physical_count) - done);
  }
  if (tensor.trainable()) program_.summary.back().parameters += tensor.size();
  tensor.first = first;
  program_.tensors.push_back(std::move(tensor));
  return first;
}

Offset Builder::as_elements(int parameter) const {
  return elements_ == absent ? master(parameter) : elements_ + Offset{parameter} * element_bytes();
}

NormLayer Builder::norm(const std::string& name, const Tensor& input) {
  const auto vector = [&](const char* suffix, Role role, Offset source, Segment::Kind kind) {
    const ParameterTensor tensor{name + suffix, role, {std::ssize(input.channels)}, 0, input.channels};
    return master(parameter(tensor, input.view.channels,
                            {.source = source, .rows = input.extent.rows(), .kind = kind}));
  };
  const Offset gradient_sums = sums(input.view.channels);
  return {{vector(".weight", Role::gamma, gradient_sums, Segment::Kind::second_sums),
           vector(".bias", Role::beta, gradient_sums, Segment::Kind::first_sums), input.moments,
           vector(".running_mean", Role::running_mean, input.moments, Segment::Kind::mean),
           vector(".running_var", Role::running_variance, input.moments, Segment::Kind::variance)},
          gradient_sums};
}

ConvolveBackward Builder::add_convolution(const ConvolutionShape& shape, const Activation& input,
                                          const Tensor& output, int weights) {
  const int kernel = shape.kernel;
  const ConvolutionNeeds needs = target_.needs(shape);
  const Offset saved = buffer(needs.saved_bytes);
  forward(Convolve{output.extent, kernel, input, as_elements(weights), output.view, output.moments, saved,
                   buffer(needs.forward_scratch_bytes), shape.dense});
  return {
      .extent = output.extent,
      .kernel = kernel,
      .weights = as_elements(weights),
      .sink = {input},
      .weight_gradient = buffer(shape.weights() * needs.parts * (needs.half_parts ? 2 : 4), Lifetime::to_end),
      .saved = saved,
      .scratch = buffer(needs.backward_scratch_bytes)};
}

ConvolveBackward Builder::convolve(const std::string& name, int kernel, const Tensor& input, const Norm& norm,
                                   const Tensor& output) {
  const Activation activation{input.view, norm};
  const ConvolutionShape shape = shape_of(output.extent, kernel, activation, output.view.channels,
                                          norm.present() && input.shared_sums != absent);
  const ConvolutionNeeds needs = target_.needs(shape);
  const ParameterTensor weights{
      .name = name + ".weight",
      .shape = {std::ssize(output.channels), std::ssize(input.channels), kernel, kernel},
      .outputs = output.channels,
      .inputs = input.channels,
      .taps = kernel * kernel,
      .input_pitch = input.view.channels};
  count_flops(2 * weights.size() * output.extent.height * output.extent.width);
  const ConvolveBackward op = add_convolution(shape, activation, output, program_.parameter_count);
  parameter(weights, shape.weights(),
            {.source = op.weight_gradient,
             .parts = needs.parts,
             .kind = needs.half_parts ? Segment::Kind::half_parts : Segment::Kind::float_parts});
  return op;
}

ConvolveBackward Builder::repack(const Tensor& input, const Tensor& output) {
  const int first = reserve_parameters(std::int64_t{output.view.channels} * input.view.channels);
  for (std::size_t channel = 0; channel < input.channels.size(); ++channel) {
    program_.ones.push_back(first + output.channels[channel] * input.view.channels + input.channels[channel]);
  }
  return add_convolution(shape_of(input.extent, 1, {input.view}, output.view.channels, false), {input.view},
                         output, first);
}

void Builder::add_muon() {
  const auto count = static_cast<int>(program_.matrices.size());
  plan_.append(matrix_table_, count * static_cast<Offset>(sizeof(WeightMatrix)));
  Orthogonalise op{.matrices = matrix_table_,
                   .matrix_count = count,
                   .gradients = gradients_,
                   .parameters = parameters_,
                   .velocities = velocities_,
                   .elements = elements_,
                   .schedule = options_.schedule,
                   .momentum = options_.muon_momentum};
  for (float& rate : op.schedule.rate) rate *= options_.muon_share;
  std::int64_t floats = 0;
  for (WeightMatrix& matrix : program_.matrices) {
    matrix.scratch = floats;
    floats += muon::scratch_floats(matrix);
    op.most_rows = std::max(op.most_rows, matrix.rows);
    op.most_columns = std::max(op.most_columns, matrix.columns);
  }
  op.scratch = buffer(floats * 4);
  forward(op);
}

void Builder::add_update() {
  for (const Offset array : {parameters_, velocities_, gradients_}) {
    plan_.append(array, Offset{program_.parameter_count} * 4);
  }
  if (elements_ != absent) plan_.append(elements_, Offset{program_.parameter_count} * element_bytes());
  const auto segment_count = static_cast<int>(program_.segments.size());
  plan_.append(segment_table_, segment_count * static_cast<Offset>(sizeof(Segment)));

  unit_ = -1;
  forward(Collect{segment_table_, segment_count, gradients_});
  if (!program_.matrices.empty()) add_muon();
  forward(Update{segment_table_, segment_count, gradients_, parameters_, velocities_, elements_,
                 options_.schedule, options_.momentum, options_.weight_decay, options_.nesterov});
  forward(Advance{true, sums_, static_cast<int>(plan_.bytes(sums_) / pair_bytes)});
}

Program Builder::finish(Offset logits) && {
  Pass& training = program_.training;
  Pass& evaluation = program_.evaluation;
  evaluation = training;
  for (Op& op : evaluation.ops) std::visit(ForEvaluation{predictions_}, op);
  evaluation.ops.emplace_back(Advance{});
  evaluation.units.push_back(-1);

  training.ops.insert(training.ops.end(), backward_.ops.rbegin(), backward_.ops.rend());
  training.units.insert(training.units.end(), backward_.units.rbegin(), backward_.units.rend());
  add_update();

  for (Pass* pass : {&evaluation, &training}) {
    program_.arena_bytes = std::max(program_.arena_bytes, plan_.place(pass->ops));
    pass->logits = plan_.resolve(logits);
  }
  for (Segment& segment : program_.segments) segment.source = plan_.resolve(segment.source);
  program_.parameters = plan_.resolve(parameters_);
  program_.elements = plan_.resolve(elements_);
  program_.gradients = plan_.resolve(gradients_);
  program_.predictions = plan_.resolve(predictions_);
  program_.evaluation_images = std::max(options_.evaluation_images, options_.batch);
  program_.segment_table = plan_.resolve(segment_table_);
  program_.checkpoint_bytes = program_.gradients;
  program_.matrix_table = plan_.resolve(matrix_table_);
  program_.zeroed_bytes = program_.matrix_table + plan_.bytes(matrix_table_);
  program_.outputs = padded(options_.classes);
  return std::move(program_);
}

Sink plain_sink(const Tensor& input, View addend) {
  if (!input.gradient.present()) return {{input.view}};
  Sink sink = input.join_sink;
  sink.input = {input.view};
  sink.addend = addend;
  sink.output = input.gradient;
  return sink;
}

Sink norm_sink(const Tensor& input, const NormLayer& layer) {
  return {.input = {input.view, layer.norm},
          .output = input.gradient,
          .measured = input.view,
          .moments = input.moments,
          .sums = layer.sums};
}

Gradient normalised_gradient(View gradient, const Tensor& input, const NormLayer& layer) {
  return {gradient, input.view, input.moments, layer.sums, layer.norm.gamma};
}

}  // namespace brood
