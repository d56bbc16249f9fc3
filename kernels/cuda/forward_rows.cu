// Forward ops that make each output row from a few input rows, and add the output's moments on the way.

#include "kernels/augment.h"
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/rows.h"

namespace brood::cuda {
namespace {

/// Stores make(fetch(row)) in each row of `output`, if that is present.
template <int depth, bool always_sums = false, class Fetch, class Make>
BROOD_DEVICE void produce(char* arena, const RowRuns& runs, Walk walk, View output, Offset moments,
                          Fetch fetch, Make make) {
  const Column column(arena, output, runs.slice().first + walk.group);
  Sums sums;
  runs.visit<depth>(walk, fetch, [&](int row, const auto& fetched) {
    const Vector value = make(fetched);
    if (output.present()) *column[row] = value;
    if (moments != absent || always_sums) sums.add(value, value);
  });
  add_moments(arena, moments, runs.rows, sums, runs.slice(), row_scratch());
}

/// Block x takes image x, and block y one group of channels.
BROOD_KERNEL(row_threads, 2)
augment_kernel(char* arena, BROOD_ARGUMENT Augment op, BROOD_ARGUMENT ImageSpan images) {
  const Sample sample = draw_sample(op, state_of(arena), images.count, block_x());
  if (thread_index() == 0 && block_y() == 0) {
    at<std::int32_t>(arena, op.labels)[block_x()] = sample.image < 0 ? -1 : images.labels[sample.image];
  }
  const int pixels = op.extent.height * op.extent.width;
  const Column output(arena, op.output, block_y());
  PatchPlace places[group_channels];
#pragma unroll
  for (int index = 0; index < group_channels; ++index) {
    places[index] = patch_place(op, block_y() * group_channels + index);
  }
  Sums sums;
  const auto fetch = [&](int pixel) {
    Floats values{};
#pragma unroll
    for (int index = 0; index < group_channels; ++index) {
      values.value[index] =
          sample_value(op, images, sample, pixel / op.extent.width, pixel % op.extent.width, places[index]);
    }
    return pack(values);
  };
  visit_rows<4>(walk_over(1), pixels, fetch, [&](int pixel, Vector value) {
    *output[block_x() * pixels + pixel] = value;
    sums.add(value, value);
  });
  add_moments(arena, op.moments, op.extent.rows(), sums, {block_y(), 1}, shared_memory());
}

BROOD_KERNEL(row_threads, 2) join_kernel(char* arena, BROOD_ARGUMENT Join op, BROOD_ARGUMENT RowRuns runs) {
  const Slice slice = runs.slice();
  const Walk walk = walk_over(slice.groups);
  Coefficients* tables = coefficient_table(shared_memory());
  tabulate(tables, slice, arena, op.main.norm);
  tabulate(tables + max_row_groups, slice, arena, op.shortcut.norm);
  sync_block();
  const Coefficients main_norm = tables[walk.group];
  const Coefficients shortcut_norm = tables[max_row_groups + walk.group];
  const Column main(arena, op.main.view, slice.first + walk.group);
  const Column shortcut(arena, op.shortcut.view, slice.first + walk.group);
  produce<4>(
      arena, runs, walk, op.output, op.moments,
      [&](int row) {
        return TwoVectors{load(main[row]), op.shortcut.view.present() ? load(shortcut[row]) : Vector{}};
      },
      [&](const TwoVectors& x) {
        const Vector first = op.main.norm.present() ? main_norm.apply(x.first) : x.first;
        return maximum(add(first, op.shortcut.norm.present() ? shortcut_norm.apply(x.second) : x.second),
                       Vector{});
      });
}

struct Window {
  Vector pixel[4];
};

BROOD_KERNEL(row_threads, 3) pool_kernel(char* arena, BROOD_ARGUMENT Pool op, BROOD_ARGUMENT RowRuns runs) {
  const Walk walk = walk_over(runs.slice().groups);
  const Column input(arena, op.input, runs.slice().first + walk.group);
  const Extent pooled = op.extent.halved();
  const int width = op.extent.width;
  produce<2>(
      arena, runs, walk, op.output, op.moments,
      [&](int row) {
        const int line = row / pooled.width;
        const int corner = (line / pooled.height * op.extent.height + line % pooled.height * 2) * width +
                           row % pooled.width * 2;
        return Window{{load(input[corner]), load(input[corner + 1]), load(input[corner + width]),
                       load(input[corner + width + 1])}};
      },
      [&](const Window& x) {
        if (op.kind == Pooling::max)
          return maximum(maximum(x.pixel[0], x.pixel[1]), maximum(x.pixel[2], x.pixel[3]));
        Floats sum{};
#pragma unroll
        for (const Vector& pixel : x.pixel) sum += unpack(pixel);
        return pack(sum, 0.25F);
      });
}

BROOD_KERNEL(row_threads, 3)
measure_kernel(char* arena, BROOD_ARGUMENT Measure op, BROOD_ARGUMENT RowRuns runs) {
  const Walk walk = walk_over(runs.slice().groups);
  const Column input(arena, op.input, runs.slice().first + walk.group);
  produce<8, true>(
      arena, runs, walk, op.output, op.moments, [&](int row) { return load(input[row]); },
      [](Vector x) { return x; });
}

/// Block y takes image y.
BROOD_KERNEL(row_threads, 3)
global_pool_kernel(char* arena, BROOD_ARGUMENT GlobalPool op, BROOD_ARGUMENT RowRuns runs) {
  const Slice slice = runs.slice();
  const Walk walk = walk_over(slice.groups);
  const Column input(arena, op.input, slice.first + walk.group);
  Sums sums;
  runs.visit<4>(
      walk, [&](int row) { return load(input[row]); },
      [&](int /*row*/, Vector x) { sums.first += unpack(x); });
  std::uint16_t* output = halves(Column(arena, op.output, slice.first)[block_y()]);
  reduce(sums, slice, row_scratch(), [&](int index, int which, float sum, float /*second*/) {
    if (which == 0) output[index] = half_bits(sum / static_cast<float>(runs.run));
  });
}

}  // namespace

void enqueue(const Site& site, const Augment& op, ImageSpan images) {
  const int shared_bytes = reduction_vectors(row_threads) * static_cast<int>(sizeof(Vector));
  launch(site, augment_kernel,
         {op.extent.batch, op.output.channels / group_channels, row_threads, shared_bytes}, op, images);
}

void enqueue(const Site& site, const Join& op) {
  const RowRuns runs(site, op.extent.rows(), op.output.channels, op.shortcut.view.present() ? 3 : 2);
  launch(site, join_kernel, runs.grid(), op, runs);
}

void enqueue(const Site& site, const Pool& op) {
  const RowRuns runs(site, op.extent.halved().rows(), op.output.channels, 5);
  launch(site, pool_kernel, runs.grid(), op, runs);
}

void enqueue(const Site& site, const Measure& op) {
  const RowRuns runs(site, op.extent.rows(), op.input.channels, op.output.present() ? 2 : 1);
  launch(site, measure_kernel, runs.grid(), op, runs);
}

void enqueue(const Site& site, const GlobalPool& op) {
  RowRuns runs(site, op.extent.rows(), op.input.channels, 1);
  runs.run = op.extent.height * op.extent.width;
  launch(site, global_pool_kernel, runs.grid(), op, runs);
}

}  // namespace brood::cuda
