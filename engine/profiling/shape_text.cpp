#include "engine/profiling/shape_text.h"

#include <fmt/format.h>

namespace brood {
namespace {

std::string text(Extent extent) { return fmt::format("{}x{}x{}", extent.batch, extent.height, extent.width); }

std::string text(View view) {
  return view.packed() ? std::to_string(view.channels) : fmt::format("{}/{}", view.channels, view.pitch);
}

std::string text(Pooling kind) { return kind == Pooling::max ? "max" : "average"; }

std::string word_if(bool condition, const char* word) { return condition ? std::string(" ") + word : ""; }

std::string result_text(View output, Offset moments, const std::string& features = {}) {
  return text(output) + features + word_if(moments != absent, "moments");
}

/// From the source's channels to the sink's, and then the work that is fused in.
std::string flow_text(const Gradient& source, const Sink& sink) {
  const View target = sink.output.present() ? sink.output : sink.input.view;
  const bool measures_other = sink.sums != absent && sink.measured.offset != sink.input.view.offset;
  return text(source.view) + ">" + text(target.present() ? target : sink.measured) +
         word_if(source.corrected(), "correct") + word_if(sink.input.norm.present(), "norm") +
         word_if(sink.rectified, "mask") + word_if(sink.addend.present(), "add") +
         word_if(sink.sums != absent, "sums") + word_if(measures_other, "measure") +
         word_if(sink.shared_sums != absent, "shared") + word_if(!sink.output.present(), "unstored");
}

struct ShapeText {
  std::string operator()(const Augment& op) const {
    return fmt::format("{} {}>{}", text(op.extent), op.image_channels, result_text(op.output, op.moments));
  }
  std::string operator()(const Convolve& op) const {
    return fmt::format("{0} {1}x{1} {2}>{3}", text(op.extent), op.kernel, text(op.input.view),
                       result_text(op.output, op.moments, word_if(op.input.norm.present(), "norm")));
  }
  std::string operator()(const Join& op) const {
    const std::string norms =
        word_if(op.main.norm.present(), "norm") + word_if(op.shortcut.norm.present(), "norm");
    return fmt::format("{} {}+{}>{}", text(op.extent), text(op.main.view), text(op.shortcut.view),
                       result_text(op.output, op.moments, norms));
  }
  std::string operator()(const Pool& op) const {
    return fmt::format("{} {} {}>{}", text(op.extent), text(op.kind), text(op.input),
                       result_text(op.output, op.moments));
  }
  std::string operator()(const GlobalPool& op) const { return text(op.extent) + " " + text(op.input); }
  std::string operator()(const Linear& op) const {
    return fmt::format("{} {}>{}", op.batch, op.features, op.outputs);
  }
  std::string operator()(const Loss& op) const { return fmt::format("{} {}", op.batch, op.classes); }
  std::string operator()(const LinearBackward& op) const {
    return fmt::format("{} {}>{}", op.batch, op.outputs, op.features);
  }
  std::string operator()(const GlobalPoolBackward& op) const {
    return text(op.extent) + " " + flow_text({op.source}, op.sink);
  }
  std::string operator()(const PoolBackward& op) const {
    return fmt::format("{} {} {}", text(op.extent), text(op.kind), flow_text(op.source, op.sink));
  }
  std::string operator()(const Propagate& op) const {
    return text(op.extent) + " " + flow_text(op.source, op.sink);
  }
  std::string operator()(const ConvolveBackward& op) const {
    return fmt::format("{0} {1}x{1} {2}", text(op.extent), op.kernel, flow_text(op.source, op.sink));
  }
  std::string operator()(const Collect& op) const { return fmt::format("{} segments", op.segment_count); }
  std::string operator()(const Orthogonalise& op) const {
    return fmt::format("{} matrices", op.matrix_count);
  }
  std::string operator()(const Update& op) const { return fmt::format("{} segments", op.segment_count); }
  std::string operator()(const Advance& op) const { return fmt::format("{} sums", op.sum_count); }
};

}  // namespace

std::string shape_text(const Op& op) { return std::visit(ShapeText{}, op); }

}  // namespace brood
