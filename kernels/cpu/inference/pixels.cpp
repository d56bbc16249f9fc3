// The layers without weights: reading the image, and pooling.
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
      : shape_(shape), image_(reading.image), patch_(reading.patch), sources_(shape.channels) {
    const int area = patch_ * patch_;
    for (int channel = 0; channel < image_.channels * area; ++channel) {
      const int colour = channel / area;
      const int pixel = channel % area / patch_ * image_.width + channel % patch_;
      sources_[channel] = {pixel * image_.channels + colour, reading.mean[colour],
                           reading.inverse_deviation[colour]};
    }
  }

  std::int64_t cost() const override { return 4 * cost_of(shape_); }

  void run(const LayerOperands& operands, Share share, Workspace& /*workspace*/) const override {
    const Range lines = share.of(operands.images * shape_.height);
    const int step = patch_ * image_.channels;
    for (int line = lines.first; line < lines.end; ++line) {
      const std::ptrdiff_t image_line = line / shape_.height * image_.height + line % shape_.height * patch_;
      const std::uint8_t* bytes = operands.pixels + image_line * image_.width * image_.channels;
      const Rows output = operands.output.from(line * shape_.width);
      for (int channel = 0; channel < shape_.channels; ++channel) {
        const Source source = sources_[channel];
        for (int x = 0; x < shape_.width; ++x) {
          output[x][channel] = (bytes[x * step + source.offset] - source.mean) * source.scale;
        }
      }
    }
  }

 private:
  /// Of one output channel; all zeros for padding.
  struct Source {
    int offset = 0;  ///< from the patch's first byte
    float mean = 0;
    float scale = 0;
  };

  LayerShape shape_;
  LayerShape image_;
  int patch_;
  std::vector<Source> sources_;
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

  void run(const LayerOperands& operands, Share share, Workspace& workspace) const override {
    const Range groups = share.of(input_.channels / channel_multiple);
    float* line_sums = workspace.take(input_.channels);
    vectorised([=, shape = input_](auto widest) {
      const auto for_own_channels = [&](const auto& body) {
        for_each_vector(widest, groups.end * channel_multiple, body, groups.first * channel_multiple);
      };
      const auto add = [&](float* sums, const float* values, bool first) {
        for_own_channels([&](auto width, int channel) {
          width.store(sums + channel,
                      width.load(values + channel) + (first ? width.zero() : width.load(sums + channel)));
        });
      };
      // Line by line, so that a large image loses no precision to one long sum.
      for (int image = 0, pixel = 0; image < operands.images; ++image) {
        float* mean = operands.output[image];
        for (int y = 0; y < shape.height; ++y) {
          for (int x = 0; x < shape.width; ++x) add(line_sums, operands.input[pixel++], x == 0);
          add(mean, line_sums, y == 0);
        }
        for_own_channels([&](auto width, int channel) {
          width.store(mean + channel,
                      width.load(mean + channel) / static_cast<float>(shape.height * shape.width));
        });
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
