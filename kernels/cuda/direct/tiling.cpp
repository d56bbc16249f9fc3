#include "kernels/cuda/direct/tiling.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <utility>

namespace brood::cuda {
namespace {

constexpr int vector_bytes = sizeof(Vector);
constexpr int reserved_per_block = 1024;  // bytes of shared memory that the driver takes
constexpr int registers_per_multiprocessor = 65536;
constexpr int max_chunk_groups = 8;

/// What may be chosen freely. Forward, blocks slice the outputs; backward, the inputs.
struct TileChoice {
  int threads = 0;
  int tile = 0;  ///< positions
  int slices = 0;
};

int even(int groups) { return round_up(groups, 2); }

/// Empty where dividing by multiplication would not be exact.
std::optional<Positions> positions_of(const ConvolutionShape& shape) {
  const int border = shape.kernel / 2;
  const int lines = shape.height + border;
  const int columns = shape.width + border;
  const std::int64_t count = std::int64_t{shape.batch} * lines * columns;
  constexpr std::int64_t range = std::int64_t{1} << 32;
  if (count * (border > 0 ? std::max(lines, columns) : 4) >= range) return {};
  const auto reciprocal = [&](int divisor) {
    return static_cast<std::uint32_t>((range + divisor - 1) / divisor);
  };
  return Positions{
      shape.height,        shape.width,      lines, columns, static_cast<int>(count), border * (columns + 1),
      reciprocal(columns), reciprocal(lines)};
}

/// Appends Vectors to shared memory, on a 128-byte line of their own.
int place(int& end, int vectors) { return std::exchange(end, end + round_up(vectors, 8)); }

/// Eight neighbouring threads of a Walk over `groups` of the planes should meet eight different banks, which
/// decides the stride modulo 8.
Planes place_planes(int& end, int planes, int length, int groups) {
  const int remainder = groups == 2 ? 4 : groups == 4 ? 2 : groups % 8 | 1;
  const int stride = length + (remainder - length % 8 + 8) % 8;
  return {place(end, stride * planes), stride, planes};
}

/// Places what both directions need, for `weight_groups` inputs and `table_groups` sets of coefficients.
int place_common(Tiling& t, int taps, int weight_groups, int table_groups) {
  constexpr int row_tables = 3;
  const int groups = t.operand_deal.groups;
  const int length = t.tile + 2 * t.positions.halo;
  int end = 0;
  t.weights = place_planes(end, even(weight_groups), taps * t.weight_rows, even(weight_groups));
  t.operand = place_planes(end, even(groups), length, groups);
  t.raw = place(end, length * groups);
  t.results = place(end, t.tile * t.slice_deal.groups);
  t.tables = place(end, table_groups * coefficient_vectors);
  t.rows = place(end, taps == 1 ? 0 : divide_up(row_tables * length, 4));
  t.spare = place(end, t.slice_deal.groups % 2);
  return end;
}

Deal deal(int groups, int threads) {
  return {groups, threads / groups, threads / groups * groups, divide_up(1 << Deal::shift, groups)};
}

Shuffle shuffle_for(int groups) {
  const int bits = std::countr_zero(static_cast<unsigned>(groups));
  return {std::max(bits, 3), (1 << std::min(bits, 3)) - 1};
}

/// Splits a slice into equal products of even widths, and into enough of them to occupy the warpgroups.
int chunk_groups(int slice_groups, int most, TileChoice choice) {
  const int wanted = choice.threads / warpgroup_threads / (choice.tile / product_rows);
  return even(divide_up(slice_groups, std::max(divide_up(slice_groups, most), wanted)));
}

std::optional<Tiling> begin_tiling(const ConvolutionShape& shape, TileChoice choice, int whole_channels,
                                   int sliced_channels) {
  const auto positions = positions_of(shape);
  if (!positions) return {};
  Tiling t{*positions, choice.tile, divide_up(positions->count, choice.tile)};
  int groups = divide_up(sliced_channels / group_channels, choice.slices);
  if (choice.slices > 1) groups = even(groups);  // whole 32-byte sectors
  t.grid = {divide_up(sliced_channels / group_channels, groups), 1, choice.threads};
  if (t.grid.x != choice.slices) return {};
  t.operand_deal = deal(whole_channels / group_channels, choice.threads);
  t.slice_deal = deal(groups, choice.threads);
  t.shuffle = shuffle_for(groups);
  return t;
}

int resident_blocks(const Tiling& t, const Hardware& hardware, int registers) {
  return std::min(hardware.shared_per_multiprocessor / (t.grid.shared_bytes + reserved_per_block),
                  registers_per_multiprocessor / (t.grid.threads * registers));
}

struct Work {
  int registers;
  int groups_per_position;  ///< that a block moves
  int fixed_vectors;        ///< that it moves however many tiles it takes
};

/// Sizes shared memory and the grid. Beside other networks a kernel need not fill the card, so it takes fewer
/// blocks, and spends less on each one's weights, sums and part of the weight gradient.
std::optional<Tiling> finish_tiling(Tiling t, int end, const Hardware& hardware, bool alone, Work work) {
  t.grid.shared_bytes = std::max(end, reduction_vectors(t.grid.threads)) * vector_bytes;
  if (t.grid.shared_bytes > hardware.shared_per_block) return {};
  if (std::max({t.operand.planes, t.slice_deal.groups, t.weights.planes}) > t.grid.threads) return {};
  const int most =
      std::max(1, hardware.multiprocessors * resident_blocks(t, hardware, work.registers) / t.grid.x);
  const int least_vectors = alone ? work.fixed_vectors : 32 * t.grid.threads + 6 * work.fixed_vectors;
  const int run =
      std::max(divide_up(t.tiles, most), divide_up(least_vectors, t.tile * work.groups_per_position));
  t.grid.y = divide_up(t.tiles, run);
  if (std::int64_t{t.tiles} * t.grid.y > std::numeric_limits<int>::max()) return {};
  return t;
}

constexpr int forward_registers = registers_per_multiprocessor / forward_register_threads / 8 * 8;
int backward_registers(const BackwardForm& form) {
  return registers_per_multiprocessor / backward_threads(form.taps, form.width, form.count) / 8 * 8;
}

/// The first form whose warpgroups can hold the whole weight gradient of a block.
std::optional<std::size_t> find_form(int taps, int outputs, int input_block_bits, int threads) {
  const int parts = threads / warpgroup_threads >> input_block_bits;
  for (std::size_t index = 0; index < backward_forms.size(); ++index) {
    const BackwardForm& form = backward_forms[index];
    if (form.taps != taps || threads > backward_threads(form.taps, form.width, form.count)) continue;
    if (taps == 1 ? parts * form.count * form.width >= outputs
                  : input_block_bits == 0 && form.width >= outputs && parts * form.count >= taps) {
      return index;
    }
  }
  return {};
}

/// A multiprocessor's clocks per tile, fitted to timings on an H100. A block's tensor work, other
/// instructions and waits follow one another, and only other resident blocks overlap them.
double tile_clocks(const Tiling& t, const Hardware& hardware, int taps, bool backward) {
  const BackwardForm& form = backward_forms[t.form];
  const int warpgroups = t.grid.threads / warpgroup_threads;
  const int chunks = divide_up(t.slice_deal.groups, t.chunk_groups);
  const int rows = t.tile / product_rows;
  double tensor =
      rows * taps * divide_up(t.operand_deal.groups, 2) * (16.0 * chunks + 2 * even(t.slice_deal.groups));
  if (backward) tensor += rows * 4.0 * warpgroups * form.count * std::max(13, form.width / 2);
  const int operand_passes = divide_up(t.tile + 2 * t.positions.halo, t.operand_deal.step);
  const int slice_passes = divide_up(t.tile, t.slice_deal.step);
  const double per_thread = backward ? 210 + 125 * operand_passes + 160 * slice_passes
                                     : 155 + 50 * operand_passes + 80 * slice_passes;
  const int resident = resident_blocks(t, hardware, backward ? backward_registers(form) : forward_registers);
  return 0.93 * tensor + warpgroups * per_thread + (0.26 * tensor + 2.1 * per_thread + 450) / resident;
}

template <class Make>
std::vector<Tiling> ranked(const ConvolutionShape& shape, const Hardware& hardware, bool backward,
                           Make make) {
  std::vector<std::pair<double, Tiling>> found;
  for (const int threads : {256, 384, 512}) {
    for (const int tile : {64, 128, 192, 256, 384, 512}) {
      for (int slices = 1; slices <= 8; ++slices) {
        const std::optional<Tiling> t = make(TileChoice{threads, tile, slices});
        if (!t) continue;
        const double tiles = shape.extent().rows() < typical_rows ? t->tiles : 1.0 * typical_rows / tile;
        found.emplace_back(tile_clocks(*t, hardware, shape.kernel * shape.kernel, backward) * slices * tiles,
                           *t);
      }
    }
  }
  std::ranges::stable_sort(found, {}, &std::pair<double, Tiling>::first);
  std::vector<Tiling> tilings;
  tilings.reserve(found.size());
  for (const auto& [cost, tiling] : found) tilings.push_back(tiling);
  return tilings;
}

/// This and the next are empty if the choice does not fit the hardware.
std::optional<Tiling> forward_tiling(const ConvolutionShape& shape, const Hardware& hardware, bool alone,
                                     TileChoice choice) {
  std::optional<Tiling> t = begin_tiling(shape, choice, shape.inputs, shape.outputs);
  if (!t) return {};
  const int taps = shape.kernel * shape.kernel;
  const int inputs = t->operand_deal.groups;
  const int outputs = t->slice_deal.groups;
  t->chunk_groups = chunk_groups(outputs, max_chunk_groups, choice);
  t->weight_rows = even(outputs) * group_channels;
  const int end = place_common(*t, taps, inputs, inputs);
  return finish_tiling(*t, end, hardware, alone,
                       {forward_registers, inputs + outputs, inputs * taps * t->weight_rows / 2});
}

std::optional<Tiling> backward_tiling(const ConvolutionShape& shape, const Hardware& hardware, bool alone,
                                      TileChoice choice) {
  std::optional<Tiling> t = begin_tiling(shape, choice, shape.outputs, shape.inputs);
  if (!t) return {};
  const int taps = shape.kernel * shape.kernel;
  const int outputs = t->operand_deal.groups;
  const int inputs = t->slice_deal.groups;
  t->input_block_bits =
      static_cast<int>(std::bit_width(static_cast<unsigned>((inputs - 1) / (product_rows / group_channels))));
  const auto index = find_form(taps, shape.outputs, t->input_block_bits, choice.threads);
  if (!index) return {};
  t->form = *index;
  const BackwardForm& form = backward_forms[t->form];
  t->chunk_groups =
      chunk_groups(inputs, backward_chunk_width(form.taps, form.width, form.count) / group_channels, choice);
  t->weight_rows = even(outputs) * group_channels;
  int end = place_common(*t, taps, inputs, outputs + inputs);
  t->value = place(end, (choice.tile + 2 * t->positions.halo) * outputs);
  t->input = place(end, 2 * choice.tile * inputs);
  if (shape.dense || !shape.normalised) t->addend = place(end, choice.tile * inputs);
  if (!shape.normalised) t->measured = place(end, choice.tile * inputs);
  // The weight gradient's products may read past the last plane, for sums that are never stored.
  const int planes_read = round_up(outputs, (taps == 1 ? form.count : 1) * form.width / group_channels);
  return finish_tiling(*t, std::max(end, t->operand.start + planes_read * t->operand.stride), hardware, alone,
                       {backward_registers(form), 2 * (outputs + inputs), 2 * inputs * taps * shape.outputs});
}

}  // namespace

std::vector<Tiling> forward_tilings(const ConvolutionShape& shape, const Hardware& hardware, bool alone) {
  return ranked(shape, hardware, false,
                [&](TileChoice choice) { return forward_tiling(shape, hardware, alone, choice); });
}

std::vector<Tiling> backward_tilings(const ConvolutionShape& shape, const Hardware& hardware, bool alone) {
  return ranked(shape, hardware, true,
                [&](TileChoice choice) { return backward_tiling(shape, hardware, alone, choice); });
}

}  // namespace brood::cuda
