// The ops that keep a tensor's extent and have no weights.
#include "kernels/augment.h"
#include "kernels/cpu/execute.h"
#include "kernels/cpu/sink.h"
#include "kernels/cpu/strips.h"

namespace brood::cpu {

void execute(const Context& context, const Augment& op) {
  std::vector<PatchPlace> places(op.output.channels);
  for (int channel = 0; channel < op.output.channels; ++channel) places[channel] = patch_place(op, channel);
  context.for_each_part(op.extent, [&](const Part& part, Worker& /*worker*/) {
    MomentShare moments(context, op.moments, op.output.channels, op.extent.rows());
    for (int place = part.first_image; place < part.first_image + part.images; ++place) {
      const Sample sample = draw_sample(op, context.state(), context.images.count, place);
      at<std::int32_t>(context.arena, op.labels)[place] =
          sample.image < 0 ? -1 : context.images.labels[sample.image];
      const Rows image = context.rows(op.output).from(std::ptrdiff_t{place} * part.pixels);
      for (int y = 0, pixel = 0; y < op.extent.height; ++y) {
        for (int x = 0; x < op.extent.width; ++x, ++pixel) {
          for (int channel = 0; channel < op.output.channels; ++channel) {
            image[pixel][channel] = sample_value(op, context.images, sample, y, x, places[channel]);
          }
        }
      }
      moments.add(image, part.pixels);
    }
    moments.commit();
  });
}

void execute(const Context& context, const Join& op) {
  const int channels = op.output.channels;
  const Affines main_norms(context, op.main);
  // An absent shortcut is the main input times zero.
  const View shortcut_view = op.shortcut.view.present() ? op.shortcut.view : op.main.view;
  Affines shortcut_norms(context, {shortcut_view, op.shortcut.norm});
  if (!op.shortcut.view.present()) std::ranges::fill(shortcut_norms.scale, 0.0F);
  context.for_each_part(op.extent, [&](const Part& part, Worker& /*worker*/) {
    MomentShare moments(context, op.moments, channels, op.extent.rows());
    part.for_each_chunk(cached_rows(channels), [&](int first_row, int rows) {
      const Rows main = context.rows(op.main.view).from(first_row);
      const Rows shortcut = context.rows(shortcut_view).from(first_row);
      const Rows output = context.rows(op.output).from(first_row);
      for_each_strip(
          rows, channels, [&, main, shortcut, output](auto width, int channel, int first, int end) {
            const auto main_norm = main_norms.load(width, channel);
            const auto shortcut_norm = shortcut_norms.load(width, channel);
            for (int row = first; row < end; ++row) {
              width.store(output[row] + channel, relu(main_norm(width.load(main[row] + channel)) +
                                                      shortcut_norm(width.load(shortcut[row] + channel))));
            }
          });
      moments.add(output, rows);
    });
    moments.commit();
  });
}

void execute(const Context& context, const Propagate& op) {
  const int channels = op.source.view.channels;
  const int chunk_rows = cached_rows(channels);
  const GradientReader source(context, op.source);
  context.for_each_part(op.extent, [&](const Part& part, Worker& worker) {
    worker.workspace.release();
    const Rows buffer = worker.workspace.take(chunk_rows, channels);
    SinkWriter sink(context, op.sink, channels, op.extent.rows());
    part.for_each_chunk(chunk_rows, [&](int first_row, int rows) {
      sink.write(source.read(first_row, rows, buffer), first_row, rows);
    });
    sink.commit();
  });
}

}  // namespace brood::cpu
