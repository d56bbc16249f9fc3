#include "kernels/cpu/onednn.h"

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "kernels/errors.h"

namespace brood::cpu {
namespace {

// Its own threads would change a weight gradient's bits, and brood can switch off only OpenMP's.
static_assert(DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_OMP ||
                  DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_SEQ,
              "brood needs a oneDNN that was built for OpenMP, or for no threads");

using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;

template <class Call>
auto translating_errors(const Call& call) {
  try {
    return call();
  } catch (const dnnl::error& error) {
    const std::string message = std::string("oneDNN: ") + error.what();
    if (error.status == dnnl_out_of_memory) throw OutOfMemory(message);
    throw Unsupported(message);
  }
}

const dnnl::engine& engine() {
  static const dnnl::engine shared = [] {
    dnnl::set_primitive_cache_capacity(256);  // each holds generated code, and a search meets ever new shapes
    return dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return shared;
}

/// Scratch memory comes from the workspace, so that threads can share cached primitives.
dnnl::primitive_attr attributes() {
  dnnl::primitive_attr result;
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return result;
}

#if DNNL_VERSION_MAJOR >= 3
template <class Primitive, class... Arguments>
auto describe(const Arguments&... arguments) {
  return [=](const auto&... hint) {
    return typename Primitive::primitive_desc(engine(), arguments..., hint..., attributes());
  };
}
#else
template <class Primitive, class... Arguments>
auto describe(const Arguments&... arguments) {
  return [=](const auto&... hint) {
    return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes(), engine(),
                                              hint...);
  };
}
#endif

Layout floats(const dnnl::memory::dims& sizes, Tag tag) { return {sizes, dnnl::memory::data_type::f32, tag}; }

std::int64_t count_floats(const Layout& layout) {
  return static_cast<std::int64_t>((layout.get_size() + sizeof(float) - 1) / sizeof(float));
}

dnnl::memory allocate(const Layout& layout, Workspace& workspace) {
  return {layout, engine(), workspace.take(count_floats(layout))};
}

float* data_of(const dnnl::memory& memory) { return static_cast<float*>(memory.get_data_handle()); }

/// A primitive and its arguments.
struct Call {
  dnnl::primitive primitive;
  std::unordered_map<int, dnnl::memory> arguments;
};

/// Works on packed copies of whole chunks: a strided view would take oneDNN's reference path.
class LibraryConvolver final : public Convolver {
 public:
  LibraryConvolver(const ConvolutionTask& task, Workspace& workspace)
      : shape_(task.shape), stream_(engine()) {
    constexpr std::int64_t chunk_floats = 1 << 15;
    constexpr int least_rows = 256;
    const int pixels = shape_.height * shape_.width;
    const auto wanted_rows = std::max<int>(least_rows, chunk_floats / (shape_.inputs + shape_.outputs));
    const int chunks = (shape_.batch - 1) / std::max(wanted_rows / pixels, 1) + 1;
    shape_.batch = (shape_.batch + chunks - 1) / chunks;

    const Layout input = floats({shape_.batch, shape_.inputs, shape_.height, shape_.width}, Tag::nhwc);
    const Layout output = floats({shape_.batch, shape_.outputs, shape_.height, shape_.width}, Tag::nhwc);
    const dnnl::memory::dims filter{shape_.outputs, shape_.inputs, shape_.kernel, shape_.kernel};
    const Layout any = floats(filter, Tag::any);
    const dnnl::memory::dims strides{1, 1};
    const dnnl::memory::dims padding{shape_.kernel / 2, shape_.kernel / 2};
    const auto direct = dnnl::algorithm::convolution_direct;
    plain_weights_ = floats(filter, Tag::ohwi);
    input_ = allocate(input, workspace);
    output_ = allocate(output, workspace);

    const auto call = [&](const auto& plan, std::unordered_map<int, dnnl::memory> arguments) {
      arguments[DNNL_ARG_SCRATCHPAD] = allocate(plan.scratchpad_desc(), workspace);
      return Call{dnnl::primitive(plan), std::move(arguments)};
    };
    const auto weights_for = [&](const auto& plan) {
      dnnl::memory weights = allocate(plan.weights_desc(), workspace);
      reorder({plain_weights_, engine(), task.weights}, weights);
      return weights;
    };
    const auto forward = describe<dnnl::convolution_forward>(dnnl::prop_kind::forward_training, direct, input,
                                                             any, output, strides, padding, padding)();
    if (task.direction == Direction::forward) {
      data_ =
          call(forward,
               {{DNNL_ARG_SRC, input_}, {DNNL_ARG_WEIGHTS, weights_for(forward)}, {DNNL_ARG_DST, output_}});
      return;
    }
    const auto weights = describe<dnnl::convolution_backward_weights>(direct, input, any, output, strides,
                                                                      padding, padding)(forward);
    chunk_gradient_ = allocate(weights.diff_weights_desc(), workspace);
    total_gradient_ = allocate(weights.diff_weights_desc(), workspace);
    gradient_floats_ = count_floats(weights.diff_weights_desc());
    std::fill_n(data_of(total_gradient_), gradient_floats_, 0.0F);
    weights_ = call(
        weights,
        {{DNNL_ARG_SRC, input_}, {DNNL_ARG_DIFF_DST, output_}, {DNNL_ARG_DIFF_WEIGHTS, chunk_gradient_}});
    if (task.direction == Direction::weight_gradient) return;
    const auto data = describe<dnnl::convolution_backward_data>(direct, input, any, output, strides, padding,
                                                                padding)(forward);
    data_ = call(data, {{DNNL_ARG_DIFF_DST, output_},
                        {DNNL_ARG_WEIGHTS, weights_for(data)},
                        {DNNL_ARG_DIFF_SRC, dnnl::memory(input, engine(), DNNL_MEMORY_NONE)}});
  }

  int chunk_rows() const override { return shape_.extent().rows(); }

  Rows take_chunk(Workspace& workspace, int channels) const override {
    return {workspace.take(std::int64_t{chunk_rows()} * channels), channels};
  }

  void forward(Rows input, Rows output, int rows) override {
    const bool in_place = is_whole(output, rows, shape_.outputs);
    data_.arguments[DNNL_ARG_SRC] = packed(input, rows, shape_.inputs, input_);
    data_.arguments[DNNL_ARG_DST] = in_place ? alias(output_, output) : output_;
    run(data_);
    if (!in_place) copy_rows({data_of(output_), shape_.outputs}, output, rows, shape_.outputs);
  }

  void backward(Rows gradient, Rows input, Rows input_gradient, int rows) override {
    const dnnl::memory source = packed(gradient, rows, shape_.outputs, output_);
    weights_.arguments[DNNL_ARG_SRC] = packed(input, rows, shape_.inputs, input_);
    weights_.arguments[DNNL_ARG_DIFF_DST] = source;
    run(weights_);
    float* total = data_of(total_gradient_);
    const float* chunk = data_of(chunk_gradient_);
    for (std::int64_t index = 0; index < gradient_floats_; ++index) total[index] += chunk[index];
    if (!data_.primitive) return;
    data_.arguments[DNNL_ARG_DIFF_DST] = source;
    data_.arguments[DNNL_ARG_DIFF_SRC] = alias(input_, input_gradient);
    run(data_);
  }

  void take_weight_gradient(float* weight_gradient) override {
    translating_errors([&] { reorder(total_gradient_, {plain_weights_, engine(), weight_gradient}); });
    std::fill_n(data_of(total_gradient_), gradient_floats_, 0.0F);
  }

 private:
  bool is_whole(Rows values, int rows, int channels) const {
    return values.pitch == channels && rows == chunk_rows();
  }

  static dnnl::memory alias(const dnnl::memory& like, Rows values) {
    return {like.get_desc(), engine(), values.data};
  }

  /// `values` as a whole chunk: in place, or in `buffer` and filled up with zeros.
  dnnl::memory packed(Rows values, int rows, int channels, const dnnl::memory& buffer) const {
    if (is_whole(values, rows, channels)) return alias(buffer, values);
    const Rows copy{data_of(buffer), channels};
    copy_rows(values, copy, rows, channels);
    std::fill(copy[rows], copy[chunk_rows()], 0.0F);
    return buffer;
  }

  void reorder(dnnl::memory from, dnnl::memory to) {
    dnnl::reorder(from, to).execute(stream_, from, to);
    stream_.wait();
  }

  void run(const Call& call) {
    translating_errors([&] {
      call.primitive.execute(stream_, call.arguments);
      stream_.wait();
    });
  }

  ConvolutionShape shape_;  ///< of one chunk
  dnnl::stream stream_;
  Layout plain_weights_;
  dnnl::memory input_;
  dnnl::memory output_;
  dnnl::memory chunk_gradient_;
  dnnl::memory total_gradient_;
  std::int64_t gradient_floats_ = 0;
  Call data_;  ///< the forward pass or the data gradient
  Call weights_;
};

}  // namespace

std::string library_version() {
  const dnnl::version_t& version = *dnnl::version();
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.patch);
}

void library_product(int rows, int columns, int depth, Factor left, Factor right, float* product) {
  translating_errors([&] {
    dnnl::error::wrap_c_api(dnnl_sgemm(left.transposed ? 'T' : 'N', right.transposed ? 'T' : 'N', rows,
                                       columns, depth, 1, left.data, left.transposed ? rows : depth,
                                       right.data, right.transposed ? depth : columns, 0, product, columns),
                            "a matrix product failed");
  });
}

std::unique_ptr<Convolver> make_library_convolver(const ConvolutionTask& task, Workspace& workspace) {
  return translating_errors([&] { return std::make_unique<LibraryConvolver>(task, workspace); });
}

}  // namespace brood::cpu
