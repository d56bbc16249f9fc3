// The layers without weights: reading the image, and pooling.
#include <array>
#include <vector>

#include "kernels/cpu/inference/layer.h"
#include "kernels/cpu/simd.h"

namespace brood::cpu {
namespace {

/// A value that is only moved takes about as long as this many multiply-adds.
constexpr std::int64_t cost_per_value = 8;

std::int64_t cost_of(LayerShape shape) {
  return cost_per_value * shape.height * shape.width * shape.channels;
}

class ImageLayer final : public Layer {
 public:
  ImageLayer(LayerShape shape, const ImageReading& reading)
      : shape_(shape),
        image_(reading.image),
        patch_(reading.patch),
        offsets_(shape.channels),
        means_(shape.channels),
        scales_(shape.channels) {
    const int area = patch_ * patch_;
    for (int channel = 0; channel < image_.channels * area; ++channel) {
      const int colour = channel / area;
      const int pixel = channel % area / patch_ * image_.width + channel % patch_;
      offsets_[channel] = pixel * image_.channels + colour;
      means_[channel] = reading.mean[colour];
      scales_[channel] = reading.inverse_deviation[colour];
    }
  }

  std::int64_t cost() const override { return 2 * cost_of(shape_); }

  void run(const LayerOperands& operands, Share share, Workspace& /*workspace*/) const override {
    vectorised([=, shape = shape_, image = image_, patch = patch_, this](auto /*widest*/) {
      const Range lines = share.of(operands.images * shape.height);
      for (int line = lines.first; line < lines.end; ++line) {
        const std::ptrdiff_t image_line = line / shape.height * image.height + line % shape.height * patch;
        const Rows output = operands.output.from(line * shape.width);
        for (int channel = 0; channel < shape.channels; channel += Quad::count) {
          const Quad::Floats means = Quad::load(&means_[channel]);
          const Quad::Floats scales = Quad::load(&scales_[channel]);
          std::array<int, Quad::count> offsets{};
          std::copy_n(&offsets_[channel], Quad::count, offsets.begin());
          const std::uint8_t* bytes = operands.pixels + image_line * image.width * image.channels;
          for (int x = 0; x < shape.width; ++x, bytes += patch * image.channels) {
            const Integers values{bytes[offsets[0]], bytes[offsets[1]], bytes[offsets[2]], bytes[offsets[3]]};
            Quad::store(output[x] + channel,
                        (__builtin_convertvector(values, Quad::Floats) - means) * scales);
          }
        }
      }
    });
  }

 private:
  using Quad = Width<4>;
  using Integers [[gnu::vector_size(sizeof(Quad::Floats))]] = int;

  LayerShape shape_;
  LayerShape image_;
  int patch_;
  // Per output channel, and zero for padding.
  std::vector<int> offsets_;  ///< from a patch's first byte
  std::vector<float> means_;
  std::vector<float> scales_;
};

class PoolLayer final : public Layer {
 public:
  PoolLayer(LayerShape input, Pooling kind) : input_(input), kind_(kind) {}

  std::int64_t cost() const override { return cost_of(input_); }

  void run(const LayerOperands& operands, Share share, Workspace& /*workspace*/) const override {
    if (kind_ == Pooling::max) {
      pool(operands, share, 1, [](auto one, auto other) { return one > other ? one : other; });
    } else {
      pool(operands, share, 0.25F, [](auto one, auto other) { return one + other; });
    }
  }

 private:
  template <class Combine>
  void pool(const LayerOperands& operands, Share share, float scale, Combine combine) const {
    vectorised([=, shape = input_](auto widest) {
      const int height = shape.height / 2;
      const Range lines = share.of(operands.images * height);
      for (int line = lines.first; line < lines.end; ++line) {
        const Rows upper =
            operands.input.from((line / height * shape.height + line % height * 2) * shape.width);
        const Rows lower = upper.from(shape.width);
        const Rows output = operands.output.from(line * (shape.width / 2));
        for (int x = 0; x < shape.width / 2; ++x) {
          for_each_vector(widest, shape.channels, [&](auto width, int channel) {
            const auto pair = [&](Rows rows) {
              return combine(width.load(rows[2 * x] + channel), width.load(rows[2 * x + 1] + channel));
            };
            width.store(output[x] + channel, combine(pair(upper), pair(lower)) * scale);
          });
        }
      }
    });
  }

  LayerShape input_;
  Pooling kind_;
};

class GlobalPoolLayer final : public Layer {
 public:
  explicit GlobalPoolLayer(LayerShape input) : input_(input) {}

  std::int64_t cost() const override { return cost_of(input_); }

  void run(const LayerOperands& operands, Share share, Workspace& /*workspace*/) const override {
    const Range groups = share.of(input_.channels / channel_multiple);
    vectorised([=, shape = input_](auto widest) {
      const int pixels = shape.height * shape.width;
      for (int image = 0; image < operands.images; ++image) {
        const auto average = [&](auto width, int channel) {
          // Line by line, so that a large image loses no precision to one long sum.
          auto total = width.zero();
          for (int first = image * pixels; first < (image + 1) * pixels; first += shape.width) {
            auto line = width.zero();
            for (int x = 0; x < shape.width; ++x) line += width.load(operands.input[first + x] + channel);
            total += line;
          }
          width.store(operands.output[image] + channel, total / static_cast<float>(pixels));
        };
        for_each_vector(widest, groups.end * channel_multiple, average, groups.first * channel_multiple);
      }
    });
  }

 private:
  LayerShape input_;
};

}  // namespace

std::unique_ptr<Layer> make_image_layer(LayerShape shape, const ImageReading& reading) {
  return std::make_unique<ImageLayer>(shape, reading);
}

std::unique_ptr<Layer> make_pool_layer(LayerShape input, Pooling kind) {
  return std::make_unique<PoolLayer>(input, kind);
}

std::unique_ptr<Layer> make_global_pool_layer(LayerShape input) {
  return std::make_unique<GlobalPoolLayer>(input);
}

}  // namespace brood::cpu
