// Convolutions whose weights are transformed and packed once. A thread takes a share of the pixels, or of the
// output channels where the pixels are too few to be worth its reading every weight.
#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <vector>

#include "kernels/cpu/inference/convolution.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/winograd_planes.h"
#include "kernels/cpu/winograd_transforms.h"

namespace brood::cpu {
namespace {

using namespace winograd;

constexpr int taps = 9;

/// F(4×4, 3×3).
struct LargeTiles {
  static constexpr int side = 4;
  static constexpr auto from_window = winograd::from_window;
  static constexpr auto from_filter = winograd::from_filter;
  static constexpr auto to_tile = winograd::to_tile;
};

/// F(2×2, 3×3) multiplies more, but its weights are less than half the size, and reading those is what one
/// small image waits for.
struct SmallTiles {
  static constexpr int side = 2;
  static constexpr Matrix<4, 4> from_window{{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}}};
  static constexpr Matrix<4, 3> from_filter{{{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}}};
  static constexpr Matrix<2, 4> to_tile{{{1, 1, 1, 0}, {0, 1, -1, 1}}};
};

using Storage = std::unique_ptr<float, void (*)(void*)>;

/// Large weights get huge pages: the faults of small ones would take most of the time to load a model.
Storage allocate_weights(std::size_t floats) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t alignment = floats * sizeof(float) >= huge_page / 2 ? huge_page : cache_line;
  const std::size_t bytes = (floats * sizeof(float) + alignment - 1) / alignment * alignment;
  Storage storage(static_cast<float*>(std::aligned_alloc(alignment, bytes)), std::free);
  if (!storage) throw std::bad_alloc();
  if (alignment == huge_page) madvise(storage.get(), bytes, MADV_HUGEPAGE);
  return storage;
}

/// What the methods have in common: `points` matrices of inputs × outputs, cut into panels of columns so that
/// a product reads its weights in one run.
class PackedConvolution : public Layer {
 protected:
  PackedConvolution(LayerShape shape, const FoldedConvolution& convolution, int points)
      : shape_(shape),
        inputs_(convolution.inputs),
        points_(points),
        bias_(convolution.bias.begin(), convolution.bias.end()),
        rectified_(convolution.rectified),
        weights_(allocate_weights(std::int64_t{points} * inputs_ * shape.channels)) {}

  /// The last panel also takes the columns that are left over.
  int panels() const { return std::max(shape_.channels / panel_width_, 1); }
  Range columns_of(Range run) const {
    return {run.first * panel_width_, run.end == panels() ? shape_.channels : run.end * panel_width_};
  }
  Rows weights_of(Range columns, int point) const {
    return {weights_.get() +
                (std::ptrdiff_t{columns.first} * points_ + std::ptrdiff_t{point} * columns.size()) * inputs_,
            columns.size()};
  }

  template <class Body>
  void for_each_panel(Range run, const Body& body) const {
    for (int panel = run.first; panel < run.end; ++panel) body(columns_of({panel, panel + 1}));
  }

  /// Calls body(rows of the products, panels) for the share's work, in blocks of at most `most_rows`.
  template <class Body>
  void for_each_block(int rows, int most_rows, Share share, const Body& body) const {
    constexpr int least_rows = 12;
    int ways = std::min(share.count, panels());  // into which the panels are cut
    if (rows >= least_rows * share.count) ways = 1;
    while (share.count % ways != 0) --ways;
    const Range own_panels = Share{share.index % ways, ways}.of(panels());
    const Range own_rows = Share{share.index / ways, share.count / ways}.of(rows);
    for (int first = own_rows.first, size = 0; first < own_rows.end; first += size) {
      const int left = own_rows.end - first;
      size = left > most_rows && left < most_rows + least_rows ? most_rows / 2 : std::min(left, most_rows);
      body(Range{first, first + size}, own_panels);
    }
  }

  Epilogue epilogue(const LayerOperands& operands) const {
    return {bias_.data(), operands.addend, operands.output, rectified_};
  }

  LayerShape shape_;
  int inputs_;

 private:
  int points_;
  int panel_width_ = instruction_set() == InstructionSet::avx512 ? 32 : 16;
  std::vector<float> bias_;
  bool rectified_;
  Storage weights_;
};

/// The rows of `weights` for these output channels. `Rows` has no constant twin, and nothing writes here.
Rows filters_of(const FoldedConvolution& convolution, Range columns) {
  const Rows filters{const_cast<float*>(convolution.weights.data()),
                     std::ptrdiff_t{convolution.kernel} * convolution.kernel * convolution.inputs};
  return filters.from(columns.first);
}

class PointwiseLayer final : public PackedConvolution {
 public:
  /// Of a 3×3 kernel it takes the centre, which is all that meets an image of one pixel.
  PointwiseLayer(LayerShape shape, const FoldedConvolution& convolution)
      : PackedConvolution(shape, convolution, 1),
        scale_(convolution.scale.begin(), convolution.scale.end()),
        shift_(convolution.shift.begin(), convolution.shift.end()) {
    for_each_panel({0, panels()}, [&](Range columns) {
      Rows filters = filters_of(convolution, columns);
      filters.data += convolution.kernel * convolution.kernel / 2 * inputs_;
      transpose(filters, weights_of(columns, 0), columns.size(), inputs_);
    });
  }

  std::int64_t cost() const override {
    return std::int64_t{shape_.height} * shape_.width * (inputs_ + 8) * shape_.channels;
  }

  void run(const LayerOperands& operands, Share share, Workspace& workspace) const override {
    constexpr int most_rows = 48;
    const Rows normalised = scale_.empty() ? Rows{} : workspace.take(most_rows, inputs_);
    Prefetcher idle;
    for_each_block(
        operands.images * shape_.height * shape_.width, most_rows, share, [&](Range rows, Range run) {
          Rows input = operands.input.from(rows.first);
          if (!scale_.empty()) input = normalise(input, normalised, rows.size());
          for_each_panel(run, [&](Range columns) {
            const Rows sums{operands.output[rows.first] + columns.first, operands.output.pitch};
            multiply({rows.size(), columns.size(), inputs_, input, weights_of(columns, 0), sums}, idle);
          });
          finish(epilogue(operands), rows, columns_of(run));
        });
  }

 private:
  Rows normalise(Rows input, Rows output, int rows) const {
    vectorised([=, channels = inputs_, scale = scale_.data(), shift = shift_.data()](auto widest) {
      for (int row = 0; row < rows; ++row) {
        for_each_vector(widest, channels, [&](auto width, int channel) {
          const auto scaled = width.load(input[row] + channel) * width.load(scale + channel);
          width.store(output[row] + channel, relu(scaled + width.load(shift + channel)));
        });
      }
    });
    return output;
  }

  static void finish(Epilogue epilogue, Range rows, Range columns) {
    vectorised([=](auto widest) {
      for (int row = rows.first; row < rows.end; ++row) {
        const auto body = [&](auto width, int channel) {
          epilogue.store(width, row, channel, width.load(epilogue.output[row] + channel));
        };
        for_each_vector(widest, columns.end, body, columns.first);
      }
    });
  }

  std::vector<float> scale_;
  std::vector<float> shift_;
};

template <class Tiles>
class WinogradLayer final : public PackedConvolution {
 public:
  WinogradLayer(LayerShape shape, const FoldedConvolution& convolution)
      : PackedConvolution(shape, convolution, points),
        tiles_across_((shape.width + side - 1) / side),
        tiles_per_image_((shape.height + side - 1) / side * tiles_across_) {
    std::vector<float> by_tap;  // [tap][input][column]
    for_each_panel({0, panels()}, [&](Range columns) {
      const int values = inputs_ * columns.size();
      by_tap.resize(std::size_t{taps} * values);
      transpose(filters_of(convolution, columns), {by_tap.data(), columns.size()}, columns.size(),
                taps * inputs_);
      vectorised([=, from = Rows{by_tap.data(), values},
                  to = Rows{weights_of(columns, 0).data, values}](auto widest) {
        transform<Tiles::from_filter>(
            widest, values, [&](int tap) { return from[tap]; }, [&](int point) { return to[point]; });
      });
    });
  }

  std::int64_t cost() const override {
    return std::int64_t{tiles_per_image_} * points * (inputs_ + 8) * (shape_.channels + 8);
  }

  void run(const LayerOperands& operands, Share share, Workspace& workspace) const override {
    const int tiles = operands.images * tiles_per_image_;
    const Planes inputs(workspace, std::min(tiles, most_tiles), inputs_);
    const Planes sums(workspace, std::min(tiles, most_tiles), columns_of({panels() - 1, panels()}).size());
    Prefetcher idle;
    for_each_block(tiles, most_tiles, share, [&](Range block, Range run) {
      start(operands.input, inputs, block);
      for_each_panel(run, [&](Range columns) {
        for (int point = 0; point < points; ++point) {
          multiply(
              {block.size(), columns.size(), inputs_, inputs[point], weights_of(columns, point), sums[point]},
              idle);
        }
        finish(epilogue(operands), sums, block, columns);
      });
    });
  }

 private:
  static constexpr int side = Tiles::side;
  static constexpr int points = (side + 2) * (side + 2);
  static constexpr int most_tiles = 24;
  using Planes = PointPlanes<points>;

  /// A tile's place. Pixels are counted from its corner.
  struct Tile {
    LayerShape image;
    int top = 0;
    int left = 0;
    int corner = 0;

    bool has(int y, int x) const {
      return (y >= 0 || top > 0) && (x >= 0 || left > 0) && (y <= 0 || y < image.height - top) &&
             (x <= 0 || x < image.width - left);
    }
    int pixel(int y, int x) const { return corner + y * image.width + x; }
  };

  /// Calls body(Width, Tile, its row of `planes` as `transform` wants it).
  template <class Body>
  void for_each_tile(Range block, Planes planes, const Body& body) const {
    vectorised([=, shape = shape_, across = tiles_across_, per_image = tiles_per_image_](auto widest) {
      for (int index = block.first; index < block.end; ++index) {
        const int top = index % per_image / across * side;
        const int left = index % per_image % across * side;
        const int corner = (index / per_image * shape.height + top) * shape.width + left;
        body(widest, Tile{shape, top, left, corner}, planes.row(index - block.first));
      }
    });
  }

  void start(Rows input, Planes inputs, Range block) const {
    for_each_tile(block, inputs, [input, channels = inputs_](auto widest, Tile tile, auto point) {
      for_each_vector(widest, channels, [&](auto width, int channel) {
        apply_twice<Tiles::from_window>(
            [&](int y, int x) {
              return tile.has(y - 1, x - 1) ? width.load(input[tile.pixel(y - 1, x - 1)] + channel)
                                            : width.zero();
            },
            [&](int y, int x, auto value) { width.store(point(y * (side + 2) + x) + channel, value); });
      });
    });
  }

  void finish(Epilogue epilogue, Planes sums, Range block, Range columns) const {
    for_each_tile(block, sums, [epilogue, columns](auto widest, Tile tile, auto point) {
      for_each_vector(widest, columns.size(), [&](auto width, int column) {
        apply_twice<Tiles::to_tile>(
            [&](int y, int x) { return width.load(point(y * (side + 2) + x) + column); },
            [&](int y, int x, auto value) {
              if (tile.has(y, x)) epilogue.store(width, tile.pixel(y, x), columns.first + column, value);
            });
      });
    });
  }

  int tiles_across_;
  int tiles_per_image_;
};

}  // namespace

std::unique_ptr<Layer> make_convolution_layer(LayerShape shape, const FoldedConvolution& convolution) {
  if (convolution.inputs == direct_inputs && convolution.scale.empty())
    return make_direct_layer(shape, convolution);
  const int longer_side = std::max(shape.height, shape.width);
  if (convolution.kernel == 1 || longer_side == 1)
    return std::make_unique<PointwiseLayer>(shape, convolution);
  if (longer_side <= 6 || std::min(shape.height, shape.width) <= 2) {
    return std::make_unique<WinogradLayer<SmallTiles>>(shape, convolution);
  }
  return std::make_unique<WinogradLayer<LargeTiles>>(shape, convolution);
}

}  // namespace brood::cpu
