// The plain sum, for the few channels of an image: there, Winograd's transforms would cost more than they
// save.
#include <vector>

#include "kernels/cpu/inference/convolution.h"

namespace brood::cpu {
namespace {

using Pixel = Width<direct_inputs>;

/// Pixels whose sums are in registers together.
constexpr int strip = 8;
/// Lines that are copied into a border of zeros together.
constexpr int band = 16;

/// Leaves out the last input channels while all their weights are zero, as those of padding are.
int used_inputs(const FoldedConvolution& convolution) {
  for (int inputs = convolution.inputs; inputs > 1; --inputs) {
    for (std::size_t at = inputs - 1; at < convolution.weights.size(); at += convolution.inputs) {
      if (convolution.weights[at] != 0) return inputs;
    }
  }
  return 1;
}

class DirectLayer final : public Layer {
 public:
  DirectLayer(LayerShape shape, const FoldedConvolution& convolution)
      : shape_(shape),
        kernel_(convolution.kernel),
        inputs_(used_inputs(convolution)),
        bias_(convolution.bias.begin(), convolution.bias.end()),
        rectified_(convolution.rectified) {
    const int filter = kernel_ * kernel_ * direct_inputs;
    for (int first = 0; first < filter; first += direct_inputs) {
      for (int place = first; place < first + inputs_; ++place) {
        for (int output = 0; output < shape.channels; ++output) {
          weights_.push_back(convolution.weights[output * filter + place]);
        }
      }
    }
  }

  std::int64_t cost() const override {
    return std::int64_t{shape_.height} * shape_.width * (kernel_ * kernel_ * inputs_ + 8) * shape_.channels;
  }

  void run(const LayerOperands& operands, Share share, Workspace& workspace) const override {
    const int margin = kernel_ / 2;
    const int pitch = (shape_.width + 2 * margin + strip) * direct_inputs;
    const Rows padded{workspace.take((band + 2 * margin) * pitch), pitch};
    std::fill_n(padded.data, (band + 2 * margin) * pitch, 0.0F);
    const Epilogue epilogue{bias_.data(), operands.addend, operands.output, rectified_};
    const Range lines = share.of(operands.images * shape_.height);
    for (int first = lines.first, count = 0; first < lines.end; first += count) {
      const int top = first % shape_.height;
      count = std::min({band, lines.end - first, shape_.height - top});
      for (int y = -margin; y < count + margin; ++y) {
        const Rows line{padded[y + margin] + margin * direct_inputs, direct_inputs};
        if (top + y < 0 || top + y >= shape_.height) {
          std::fill_n(line.data, shape_.width * direct_inputs, 0.0F);
        } else {
          const Rows input = operands.input.from((first + y) * shape_.width);
          for (int x = 0; x < shape_.width; ++x) Pixel::store(line[x], Pixel::load(input[x]));
        }
      }
      for (int y = 0; y < count; ++y) convolve(padded.from(y), epilogue, (first + y) * shape_.width);
    }
  }

 private:
  /// `window` starts with the lines under the kernel.
  void convolve(Rows window, Epilogue epilogue, int first_pixel) const {
    vectorised(
        [=, shape = shape_, kernel = kernel_, inputs = inputs_, weights = weights_.data()](auto widest) {
          for_each_vector(widest, shape.channels, [&](auto width, int channel) {
            for (int left = 0; left < shape.width; left += strip) {
              typename decltype(width)::Floats sums[strip];
              unrolled<strip>([&](int x) { sums[x] = width.zero(); });
              const float* weight = weights + channel;
              for (int row = 0; row < kernel; ++row) {
                for (int column = left; column < left + kernel; ++column) {
                  const float* value = window[row] + column * direct_inputs;
                  for (const float* end = value + inputs; value != end; ++value, weight += shape.channels) {
                    unrolled<strip>([&](int x) { sums[x] += value[x * direct_inputs] * width.load(weight); });
                  }
                }
              }
              unrolled<strip>([&](int x) {
                if (left + x < shape.width) epilogue.store(width, first_pixel + left + x, channel, sums[x]);
              });
            }
          });
        });
  }

  LayerShape shape_;
  int kernel_;
  int inputs_;
  std::vector<float> weights_;  ///< [tap][input][output]
  std::vector<float> bias_;
  bool rectified_;
};

}  // namespace

std::unique_ptr<Layer> make_direct_layer(LayerShape shape, const FoldedConvolution& convolution) {
  return std::make_unique<DirectLayer>(shape, convolution);
}

}  // namespace brood::cpu
