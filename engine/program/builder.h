// The vocabulary in which units describe themselves. There is no autograd: a unit adds each forward op
// together with its backward ops, and the backward ops run in the reverse of the order they were added.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/program/memory_plan.h"
#include "engine/program/program.h"

namespace brood {

/// What the units that follow ask of a tensor's buffer.
struct Demand {
  int appended_channels = 0;  ///< physical channels that dense layers will write beside it
  bool normalised = false;    ///< norms read it
};

/// A stored tensor, and the place where its readers leave its gradient.
struct Tensor {
  Extent extent;
  View view;
  ChannelMap channels;
  Offset moments = absent;  ///< present if norms read it
  View gradient;            ///< absent if nothing needs it
  Offset shared_sums = absent;
  /// For a join's output: the ReLU mask and sums that the last plain reader applies on the join's behalf.
  Sink join_sink;

  /// The gradient once all readers have run.
  Gradient finished_gradient() const {
    return shared_sums == absent ? Gradient{gradient} : Gradient{gradient, view, moments, shared_sums};
  }
};

struct NormLayer {
  Norm norm;
  Offset sums = absent;
};

class Builder {
 public:
  Builder(const ProgramOptions& options, const Target& target);

  const ProgramOptions& options() const { return options_; }
  int element_bytes() const { return target_.element_bytes; }
  int padded(int channels) const;

  /// Later ops and parameters count towards a new entry of the summary; `unit` is -1 for the head.
  void begin_unit(int unit);
  void end_unit(ImageShape output) { program_.summary.back().output = output; }
  void count_flops(std::int64_t flops) { program_.summary.back().flops += flops; }

  void forward(const Op& op);
  void backward(const Op& op);

  Offset buffer(std::int64_t bytes, MemoryPlan::Lifetime lifetime = MemoryPlan::Lifetime::while_used);
  View buffer(Extent extent, int channels, int pitch);
  Offset sums(int channels);
  Offset labels() const { return labels_; }
  /// A tensor with its gradient, and its moments and shared sums if norms will read it.
  Tensor tensor(Extent extent, ChannelMap channels, int physical_channels, Demand demand);
  Tensor tensor(Extent extent, int channels, Demand demand);
  /// A convolution's output that one norm reads, which needs no shared sums.
  Tensor intermediate(Extent extent, int channels);
  /// Physical channels [first, first + count) of the tensor's buffer. The channel map is left empty.
  Tensor slice(const Tensor& tensor, int first, int count) const;

  /// Adds a tensor of `physical_count` values to the parameters, and returns its index there.
  int parameter(ParameterTensor tensor, std::int64_t physical_count, Segment gradient);
  Offset master(int parameter) const { return parameters_ + Offset{parameter} * 4; }
  Offset as_elements(int parameter) const;

  /// A norm that reads `input`, whose moments must be present.
  NormLayer norm(const std::string& name, const Tensor& input);
  /// Adds the forward op, and returns the backward op for the caller to give a source and a sink.
  ConvolveBackward convolve(const std::string& name, int kernel, const Tensor& input, const Norm& norm,
                            const Tensor& output);
  /// The same for a constant 1×1 convolution that copies each logical channel to its place in `output`.
  ConvolveBackward repack(const Tensor& input, const Tensor& output);

  /// Adds the update, derives the evaluation pass and plans the arena.
  Program finish(Offset logits) &&;

 private:
  int reserve_parameters(std::int64_t count);
  ConvolveBackward add_convolution(const ConvolutionShape& shape, const Activation& input,
                                   const Tensor& output, int weights);
  void add_muon();
  void add_update();

  const ProgramOptions& options_;
  const Target& target_;
  Program program_;
  Pass backward_;
  int unit_ = -1;
  MemoryPlan plan_;
  Offset parameters_;
  Offset velocities_;
  Offset elements_;
  Offset gradients_;
  Offset sums_;
  Offset labels_;
  Offset predictions_;
  Offset segment_table_;
  Offset matrix_table_;
};

/// The sink of a plain reader of `input`, which must be the last of its plain readers in the backward pass.
Sink plain_sink(const Tensor& input, View addend = {});
/// The sink of the only reader of `input`, through `layer`; `normalised_gradient` is then its gradient.
Sink norm_sink(const Tensor& input, const NormLayer& layer);
Gradient normalised_gradient(View gradient, const Tensor& input, const NormLayer& layer);

}  // namespace brood
