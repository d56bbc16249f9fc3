// 3×3 convolutions by Winograd's method: transform a block of tiles, take 36 matrix products, transform back.
//
// The data gradient is the convolution of the source with the flipped filter. The weight gradient is the
// adjoint of that same convolution in its filter, so both use one transform of the source.
#include <vector>

#include "kernels/cpu/convolver.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/winograd_planes.h"
#include "kernels/cpu/winograd_transforms.h"

namespace brood::cpu {
namespace {

using namespace winograd;

constexpr int tile_side = 4;
constexpr int window_side = 6;
constexpr int points = window_side * window_side;
constexpr int taps = 9;
constexpr int block_tiles = 48;

using Planes = PointPlanes<points>;

/// A run of a chunk's tiles, which are numbered by image and then in reading order.
struct Block {
  int first = 0;
  int count = 0;
};

/// Finds the pixels of each tile, with a margin around it.
template <int Margin>
class Tiling {
 public:
  Tiling(int height, int width) : pixels_(height * width) {
    for (int top = 0; top < height; top += tile_side) {
      for (int left = 0; left < width; left += tile_side) {
        auto& square = squares_.emplace_back();
        for (int index = 0; index < side * side; ++index) {
          const int y = top - Margin + index / side;
          const int x = left - Margin + index % side;
          square[index] = y >= 0 && y < height && x >= 0 && x < width ? y * width + x : -1;
        }
      }
    }
  }

  int tiles_per_image() const { return static_cast<int>(squares_.size()); }

  /// Calls body(Width, place in the block, the tile's pixels as `transform` wants them).
  template <class Body>
  void for_each(Block block, Rows images, float* outside, const Body& body) const {
    vectorised([=, this](auto widest) {
      for (int place = 0; place < block.count; ++place) {
        const int tile = block.first + place;
        float* image = images[std::ptrdiff_t{tile / tiles_per_image()} * pixels_];
        const auto& square = squares_[tile % tiles_per_image()];
        const auto pitch = static_cast<int>(images.pitch);
        std::array<float*, side * side> pixels;
        for (int index = 0; index < side * side; ++index) {
          pixels[index] = square[index] < 0 ? outside : image + std::ptrdiff_t{square[index]} * pitch;
        }
        body(widest, place, [&](int index) { return pixels[index]; });
      }
    });
  }

 private:
  static constexpr int side = tile_side + 2 * Margin;
  int pixels_;
  std::vector<std::array<int, side * side>> squares_;  ///< -1 outside the image
};

class WinogradConvolver final : public Convolver {
 public:
  WinogradConvolver(const ConvolutionTask& task, Workspace& workspace)
      : direction_(task.direction),
        sources_(direction_ == Direction::forward ? task.shape.inputs : task.shape.outputs),
        results_(direction_ == Direction::forward ? task.shape.outputs : task.shape.inputs),
        pixels_(task.shape.height * task.shape.width),

        windows_(task.shape.height, task.shape.width),
        tiles_(task.shape.height, task.shape.width),
        zeros_(std::max(sources_, results_)),
        discarded_(results_),
        source_points_(workspace, block_tiles, sources_),
        result_points_(workspace, block_tiles, results_) {
    if (direction_ != Direction::weight_gradient) transform_filters(task.weights, workspace);
    if (direction_ == Direction::forward) return;
    gradient_points_ = Planes(workspace, sources_, results_);
    gradient_points_.clear();
  }

  int chunk_rows() const override { return std::max(block_tiles / tiles_.tiles_per_image(), 1) * pixels_; }

  void forward(Rows input, Rows output, int rows) override {
    for_each_block(input, rows, [&](Block block) { convolve(block, output); });
  }

  void backward(Rows gradient, Rows input, Rows input_gradient, int rows) override {
    for_each_block(gradient, rows, [&](Block block) {
      add_weight_gradient(block, input);
      if (direction_ == Direction::both_gradients) convolve(block, input_gradient);
    });
  }

  void take_weight_gradient(float* weight_gradient) override {
    vectorised([=, this](auto widest) {
      for (int source = 0; source < sources_; ++source) {
        transform<to_filter>(widest, results_, gradient_points_.row(source),
                             flipped(weight_gradient, source));
      }
    });
    gradient_points_.clear();
  }

 private:
  /// One output channel's taps, last first, as `transform` wants them.
  struct Taps {
    Rows rows;
    float* operator()(int tap) const { return rows[tap]; }
  };
  Taps flipped(float* weights, int output) const {
    return {{Rows{weights, results_}[(output + 1) * taps - 1], -results_}};
  }

  void transform_filters(float* weights, Workspace& workspace) {
    filter_points_ = Planes(workspace, sources_, results_);
    Rows by_tap;  // [tap][input][output]
    if (direction_ == Direction::forward) {
      by_tap = workspace.take(taps * sources_, results_);
      transpose({weights, std::ptrdiff_t{taps} * sources_}, by_tap, results_, taps * sources_);
    }
    vectorised([=, this](auto widest) {
      for (int source = 0; source < sources_; ++source) {
        const Taps filter = direction_ == Direction::forward ? Taps{{by_tap[source], sources_ * by_tap.pitch}}
                                                             : flipped(weights, source);
        transform<from_filter>(widest, results_, filter, filter_points_.row(source));
      }
    });
  }

  /// Calls body(Block) with the block's windows of `source` transformed.
  template <class Body>
  void for_each_block(Rows source, int rows, const Body& body) {
    const int tiles = rows / pixels_ * tiles_.tiles_per_image();
    const int blocks = (tiles + block_tiles - 1) / block_tiles;
    const int size = std::min((tiles + 4 * blocks - 1) / (4 * blocks) * 4, block_tiles);
    for (int first = 0; first < tiles; first += size) {
      const Block block{first, std::min(size, tiles - first)};
      transform_windows(block, source);
      body(block);
    }
  }

  void transform_windows(Block block, Rows source) {
    windows_.for_each(block, source, zeros_.data(), [this](auto widest, int place, const auto& window) {
      transform<from_window>(widest, sources_, window, source_points_.row(place));
    });
  }

  void convolve(Block block, Rows result) {
    for (int point = 0; point < points; ++point) {
      multiply({block.count, results_, sources_, source_points_[point], filter_points_[point],
                result_points_[point]},
               prefetcher());
    }
    tiles_.for_each(block, result, discarded_.data(), [this](auto widest, int place, const auto& tile) {
      transform<to_tile>(widest, results_, result_points_.row(place), tile);
    });
  }

  void add_weight_gradient(Block block, Rows input) {
    tiles_.for_each(block, input, zeros_.data(), [this](auto widest, int place, const auto& tile) {
      transform<from_tile>(widest, results_, tile, result_points_.row(place));
    });
    for (int point = 0; point < points; ++point) {
      add_transposed({sources_, results_, block.count, source_points_[point], result_points_[point],
                      gradient_points_[point]},
                     prefetcher());
    }
  }

  Direction direction_;
  int sources_;  ///< channels of the tensor that is convolved: the input, or backward the output's gradient
  int results_;
  int pixels_;

  Tiling<1> windows_;
  Tiling<0> tiles_;
  std::vector<float> zeros_;      ///< what is read outside an image
  std::vector<float> discarded_;  ///< what is written there
  Planes source_points_;          ///< [tile][source channel]
  Planes result_points_;          ///< [tile][result channel]
  Planes filter_points_;          ///< [source channel][result channel]
  Planes gradient_points_;        ///< of `filter_points_`
};

}  // namespace

std::unique_ptr<Convolver> make_winograd_convolver(const ConvolutionTask& task, Workspace& workspace) {
  return std::make_unique<WinogradConvolver>(task, workspace);
}

}  // namespace brood::cpu
