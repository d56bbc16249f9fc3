// Plain loops that stand in for cuDNN, cuBLAS and Thrust.

#include <algorithm>
#include <numeric>

#include "engine/half_precision.h"
#include "kernels/cuda/classifier.h"
#include "kernels/cuda/statistics.h"
#include "kernels/cudnn/library.h"
#include "tests/emulator/machine.h"

namespace brood {
namespace {

using cudnn::Pattern;
using cudnn::Tensor;
using Values = std::vector<float>;

Values read_halves(const void* halves, std::int64_t count) {
  Values values(count);
  std::transform(static_cast<const std::uint16_t*>(halves), static_cast<const std::uint16_t*>(halves) + count,
                 values.begin(), emulator::half_value);
  return values;
}

void write_halves(void* halves, const Values& values) {
  std::ranges::transform(values, static_cast<std::uint16_t*>(halves), to_half_bits);
}

/// One pattern on one shape.
class Convolution {
 public:
  Convolution(const ConvolutionShape& shape, cudnn::Tensors tensors)
      : shape_(shape), tensors_(std::move(tensors)), rows_(shape.extent().rows()) {}

  void run(Pattern pattern) const {
    if (pattern == Pattern::forward || pattern == Pattern::fused_forward) {
      forward(pattern == Pattern::fused_forward);
    } else if (pattern == Pattern::data_gradient || pattern == Pattern::fused_data_gradient) {
      data_gradient(pattern == Pattern::fused_data_gradient);
    } else {
      const Values x = input(pattern == Pattern::fused_weight_gradient);
      const Values y = read(Tensor::y, rows_ * shape_.outputs);
      Values w(shape_.weights());
      each_product([&](std::int64_t xi, std::int64_t wi, std::int64_t yi) { w[wi] += x[xi] * y[yi]; });
      write_halves(tensors_.at(Tensor::w), w);
    }
  }

 private:
  Values read(Tensor tensor, std::int64_t count) const { return read_halves(tensors_.at(tensor), count); }
  float* floats(Tensor tensor) const { return static_cast<float*>(tensors_.at(tensor)); }

  Values input(bool activated) const {
    Values x = read(Tensor::x, rows_ * shape_.inputs);
    if (!activated) return x;
    const Values scale = read(Tensor::scale, shape_.inputs);
    const Values shift = read(Tensor::shift, shape_.inputs);
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] = std::max(x[i] * scale[i % scale.size()] + shift[i % shift.size()], 0.0F);
    return x;
  }

  template <class Visit>
  void each_product(Visit visit) const {
    const int taps = shape_.kernel * shape_.kernel;
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (int tap = 0; tap < taps; ++tap) {
        const std::int64_t down = tap / shape_.kernel - shape_.kernel / 2;
        const std::int64_t right = tap % shape_.kernel - shape_.kernel / 2;
        const std::int64_t y = row / shape_.width % shape_.height + down;
        const std::int64_t x = row % shape_.width + right;
        if (y < 0 || y >= shape_.height || x < 0 || x >= shape_.width) continue;
        for (std::int64_t out = 0; out < shape_.outputs; ++out) {
          for (int in = 0; in < shape_.inputs; ++in) {
            visit((row + down * shape_.width + right) * shape_.inputs + in,
                  (out * taps + tap) * shape_.inputs + in, row * shape_.outputs + out);
          }
        }
      }
    }
  }

  void write_sums(const Values& a, const Values& b, int channels) const {
    std::fill_n(floats(Tensor::first_sum), channels, 0);
    std::fill_n(floats(Tensor::second_sum), channels, 0);
    for (std::size_t i = 0; i < a.size(); ++i) {
      floats(Tensor::first_sum)[i % channels] += a[i];
      floats(Tensor::second_sum)[i % channels] += a[i] * b[i];
    }
  }

  void forward(bool fused) const {
    const Values x = input(fused && shape_.normalised);
    const Values w = read(Tensor::w, shape_.weights());
    Values y(rows_ * shape_.outputs);
    each_product([&](std::int64_t xi, std::int64_t wi, std::int64_t yi) { y[yi] += x[xi] * w[wi]; });
    write_halves(tensors_.at(Tensor::y), y);
    if (fused) write_sums(y, y, shape_.outputs);
  }

  void data_gradient(bool fused) const {
    const Values y = read(Tensor::y, rows_ * shape_.outputs);
    const Values w = read(Tensor::w, shape_.weights());
    Values dx(rows_ * shape_.inputs);
    each_product([&](std::int64_t xi, std::int64_t wi, std::int64_t yi) { dx[xi] += y[yi] * w[wi]; });
    if (fused) {
      Values x = input(false);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::size_t channel = i % shape_.inputs;
        x[i] = (x[i] - floats(Tensor::mean)[channel]) * floats(Tensor::inverse_deviation)[channel];
        if (x[i] * floats(Tensor::gamma)[channel] + floats(Tensor::beta)[channel] <= 0) dx[i] = 0;
      }
      write_sums(dx, x, shape_.inputs);
    }
    write_halves(tensors_.at(Tensor::dx), dx);
  }

  ConvolutionShape shape_;
  cudnn::Tensors tensors_;
  std::int64_t rows_;
};

/// c[row][column] = Σ a(row, depth) · b(depth, column), each operand being fp16 with the two strides given.
Values multiply(const char* a, std::array<int, 2> a_strides, const char* b, std::array<int, 2> b_strides,
                int rows, int columns, int depth) {
  const Values left = read_halves(a, std::int64_t{rows} * depth);
  const Values right = read_halves(b, std::int64_t{columns} * depth);
  Values c(static_cast<std::size_t>(rows) * columns);
  for (int index = 0; index < rows * columns; ++index) {
    for (int k = 0; k < depth; ++k) {
      c[index] += left[index / columns * a_strides[0] + k * a_strides[1]] *
                  right[k * b_strides[0] + index % columns * b_strides[1]];
    }
  }
  return c;
}

}  // namespace

struct cudnn::Library::State {
  cuda::Stream stream;
};

cudnn::Library::Library(cuda::Stream& stream, Heuristics /*first*/)
    : state_(std::make_shared<State>(State{stream})) {}

void cudnn::Library::run(Pattern pattern, const ConvolutionShape& shape, int /*engine*/,
                         const Tensors& tensors) {
  emulator::submit(state_->stream, [=] { Convolution(shape, tensors).run(pattern); });
}

void cudnn::Library::pool(char* arena, const Pool& op) {
  emulator::submit(state_->stream, [=] {
    const std::int64_t pixel = op.input.channels;
    const std::int64_t line = op.extent.width * pixel;
    const Values x = read_halves(arena + op.input.offset, op.extent.rows() * pixel);
    Values y;
    for (std::int64_t i = 0; i < std::ssize(x); ++i) {
      const std::int64_t down = i / line % op.extent.height;
      const std::int64_t right = i / pixel % op.extent.width;
      if (down % 2 == 1 || down + 1 == op.extent.height || right % 2 == 1 || right + 1 == op.extent.width)
        continue;
      const auto window = {x[i], x[i + pixel], x[i + line], x[i + line + pixel]};
      y.push_back(op.kind == Pooling::max ? std::max(window) : std::reduce(window.begin(), window.end()) / 4);
    }
    write_halves(arena + op.output.offset, y);
  });
}

void cudnn::Library::trim() {}

namespace cuda {

Classifier::Classifier(Stream& stream) : handle_(std::make_shared<Stream>(stream)) {}

void Classifier::enqueue(char* arena, const Linear& op) {
  emulator::submit(*static_cast<Stream*>(handle_.get()), [=] {
    std::ranges::copy(multiply(arena + op.input, {op.features, 1}, arena + op.weights, {1, op.features},
                               op.batch, op.outputs, op.features),
                      at<float>(arena, op.logits));
  });
}

void Classifier::enqueue(char* arena, const LinearBackward& op) {
  emulator::submit(*static_cast<Stream*>(handle_.get()), [=] {
    std::ranges::copy(multiply(arena + op.gradient, {1, op.outputs}, arena + op.input, {op.features, 1},
                               op.outputs, op.features, op.batch),
                      at<float>(arena, op.weight_gradient));
    write_halves(arena + op.input_gradient, multiply(arena + op.gradient, {op.outputs, 1}, arena + op.weights,
                                                     {op.features, 1}, op.batch, op.features, op.outputs));
  });
}

ChannelSums sum_channel(Stream& stream, const std::uint8_t* first, std::int64_t count, int stride) {
  stream.wait();
  ChannelSums sums;
  for (std::int64_t index = 0; index < count; ++index) {
    const std::uint64_t value = first[index * stride];
    sums = {sums.values + value, sums.squares + value * value};
  }
  return sums;
}

int count_equal(Stream& stream, const std::int32_t* a, const std::int32_t* b, int count) {
  stream.wait();
  return std::inner_product(a, a + count, b, 0, std::plus<>(), std::equal_to<>());
}

}  // namespace cuda
}  // namespace brood
