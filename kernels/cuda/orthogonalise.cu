// Muon. Block y takes matrix y, so a dozen launches serve a network of any depth, where a library's products
// would take nine for each layer. The grid fits the largest matrix, and blocks past a smaller one return.

#include "kernels/cuda/kernels.h"
#include "kernels/cuda/sums.h"
#include "kernels/muon.h"

namespace brood::cuda {
namespace {

constexpr int muon_threads = 256;
constexpr int rows_per_block = muon_threads / warp_threads;

/// A block makes one square tile of a product, and each thread `share` × `share` of its values.
constexpr int tile = 64;
constexpr int share = 4;
constexpr int tile_depth = 16;
constexpr int tile_pitch = tile + share;
constexpr int tile_floats = tile_depth * tile_pitch;

struct alignas(16) Share {
  float value[share];
};

BROOD_DEVICE int lane() { return thread_index() % warp_threads; }

BROOD_DEVICE float warp_sum(float value) {
#pragma unroll
  for (int mask = warp_threads / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
  return value;
}

/// A warp takes a row.
struct Row {
  muon::Scratch scratch;
  int index;
  int start;  ///< in the matrix

  BROOD_DEVICE Row(char* arena, const Orthogonalise& op)
      : scratch(arena, op, block_y()),
        index(block_x() * rows_per_block + thread_index() / warp_threads),
        start(index * scratch.matrix.columns) {}

  BROOD_DEVICE bool idle(char* arena) const {
    return index >= scratch.matrix.rows || state_of(arena).gradient_overflow != 0;
  }
  BROOD_DEVICE int end() const { return start + scratch.matrix.columns; }
};

BROOD_KERNEL(muon_threads, 4) accelerate_kernel(char* arena, BROOD_ARGUMENT Orthogonalise op) {
  const Row row(arena, op);
  if (row.idle(arena)) return;
  const float* gradients = at<float>(arena, op.gradients) + row.scratch.matrix.first;
  float* velocities = at<float>(arena, op.velocities) + row.scratch.matrix.first;
  float squares = 0;
  for (int place = row.start + lane(); place < row.end(); place += warp_threads) {
    const float value = muon::accelerate(op.momentum, gradients[place], velocities[place]);
    row.scratch.direction(0)[place] = value;
    squares = fmaf(value, value, squares);
  }
  squares = warp_sum(squares);
  if (lane() == 0) row.scratch.row_squares()[row.index] = squares;
}

BROOD_KERNEL(muon_threads, 4) normalise_kernel(char* arena, BROOD_ARGUMENT Orthogonalise op) {
  const Row row(arena, op);
  if (row.idle(arena)) return;
  float squares = 0;
  for (int other = lane(); other < row.scratch.matrix.rows; other += warp_threads) {
    squares += row.scratch.row_squares()[other];
  }
  const float scale = muon::inverse_length(warp_sum(squares));
  for (int place = row.start + lane(); place < row.end(); place += warp_threads) {
    row.scratch.direction(0)[place] *= scale;
  }
}

/// One of a product's factors, seen from a tile that starts at `first` of its `sides` rows or columns.
struct Factor {
  const float* values;
  int first;
  int sides;
  int depth;
  bool depth_inside;  ///< stored as sides × depth

  /// A thread's values of the next `tile_depth`, chosen so that neighbours read neighbouring floats.
  BROOD_DEVICE int side_of(int item) const {
    const int place = item * muon_threads + thread_index();
    return depth_inside ? place / tile_depth : place % tile;
  }
  BROOD_DEVICE int depth_of(int item) const {
    const int place = item * muon_threads + thread_index();
    return depth_inside ? place % tile_depth : place / tile;
  }

  BROOD_DEVICE Share fetch(int done) const {
    Share fetched{};
#pragma unroll
    for (int item = 0; item < share; ++item) {
      const int side = first + side_of(item);
      const int deep = done + depth_of(item);
      if (side < sides && deep < depth)
        fetched.value[item] = values[depth_inside ? side * depth + deep : deep * sides + side];
    }
    return fetched;
  }

  BROOD_DEVICE void put(const Share& fetched, float* shared) const {
#pragma unroll
    for (int item = 0; item < share; ++item)
      shared[depth_of(item) * tile_pitch + side_of(item)] = fetched.value[item];
  }
};

BROOD_KERNEL(muon_threads, 2) product_kernel(char* arena, BROOD_ARGUMENT Orthogonalise op, int index) {
  static_assert(tile * tile_depth == share * muon_threads && tile * tile == share * share * muon_threads);
  const muon::Product product = muon::Scratch(arena, op, block_y()).product(index);
  const int across = (product.columns + tile - 1) / tile;
  const Factor left{product.left, block_x() / across * tile, product.rows, product.depth, true};
  const Factor right{product.right, block_x() % across * tile, product.columns, product.depth,
                     product.right_transposed};
  if (left.first >= product.rows || state_of(arena).gradient_overflow != 0) return;

  auto* left_tile = reinterpret_cast<float*>(shared_memory());
  float* right_tile = left_tile + tile_floats;
  const int own_row = thread_index() / (tile / share) * share;
  const int own_column = thread_index() % (tile / share) * share;
  Share sums[share] = {};
  Share next_left = left.fetch(0);
  Share next_right = right.fetch(0);
  for (int done = 0; done < product.depth; done += tile_depth) {
    left.put(next_left, left_tile);
    right.put(next_right, right_tile);
    sync_block();
    next_left = left.fetch(done + tile_depth);
    next_right = right.fetch(done + tile_depth);
#pragma unroll
    for (int deep = 0; deep < tile_depth; ++deep) {
      const Share a = *reinterpret_cast<const Share*>(left_tile + (deep * tile_pitch + own_row));
      const Share b = *reinterpret_cast<const Share*>(right_tile + (deep * tile_pitch + own_column));
#pragma unroll
      for (int item = 0; item < share * share; ++item) {
        float& sum = sums[item / share].value[item % share];
        sum = fmaf(a.value[item / share], b.value[item % share], sum);
      }
    }
    sync_block();
  }
#pragma unroll
  for (int item = 0; item < share * share; ++item) {
    const int row = left.first + own_row + item / share;
    const int column = right.first + own_column + item % share;
    if (row >= product.rows || column >= product.columns) continue;
    const int place = row * product.columns + column;
    product.result[place] = product.gain * sums[item / share].value[item % share] +
                            (product.addend != nullptr ? product.addend_gain * product.addend[place] : 0);
  }
}

BROOD_KERNEL(muon_threads, 4) move_kernel(char* arena, BROOD_ARGUMENT Orthogonalise op) {
  const Row row(arena, op);
  if (row.idle(arena)) return;
  float* weights = at<float>(arena, op.parameters) + row.scratch.matrix.first;
  std::uint16_t* elements = at<std::uint16_t>(arena, op.elements) + row.scratch.matrix.first;
  float squares = 0;
  for (int place = row.start + lane(); place < row.end(); place += warp_threads) {
    squares = fmaf(weights[place], weights[place], squares);
  }
  const float scale = muon::inverse_length(warp_sum(squares));
  const float rate = learning_rate(op.schedule, state_of(arena));
  for (int place = row.start + lane(); place < row.end(); place += warp_threads) {
    const float weight = scale * weights[place] - rate * row.scratch.direction(muon::iterations)[place];
    weights[place] = weight;
    elements[place] = half_bits(weight);
  }
}

}  // namespace

void enqueue(const Site& site, const Orthogonalise& op) {
  const Grid by_rows{divide_up(op.most_rows, rows_per_block), op.matrix_count, muon_threads, 0};
  launch(site, accelerate_kernel, by_rows, op);
  launch(site, normalise_kernel, by_rows, op);
  for (int index = 0; index < muon::products; ++index) {
    const int blocks =
        divide_up(op.most_rows, tile) * divide_up(index % 3 == 2 ? op.most_columns : op.most_rows, tile);
    launch(site, product_kernel, {blocks, op.matrix_count, muon_threads, 2 * tile_floats * sizeof(float)}, op,
           index);
  }
  launch(site, move_kernel, by_rows, op);
}

}  // namespace brood::cuda
