// With images enough, each thread takes a few at a time through the whole network, which keeps them in its
// cache and needs no meeting. With fewer images than threads, the threads share each layer.
#include "engine/cpu/cpu_classifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "kernels/cpu/inference/layer.h"

namespace brood {
namespace cpu {
namespace {

using Kind = FoldedLayer::Kind;
constexpr int none = FoldedLayer::none;

LayerShape layer_shape(ImageShape shape) { return {shape.height, shape.width, shape.channels}; }

/// Null for a concatenation, whose parts are written in place.
std::unique_ptr<Layer> make_layer(const FoldedNetwork& network, const FoldedLayer& layer) {
  const LayerShape shape = layer_shape(layer.shape);
  const ImageShape input = layer.input == none ? network.image : network.layers[layer.input].shape;
  switch (layer.kind) {
    case Kind::image:
      return make_image_layer(shape,
                              {layer_shape(input), network.patch, network.mean, network.inverse_deviation});
    case Kind::convolution:
      if (layer.kernel != 1 && !layer.scale.empty())
        throw Unsupported("a shared norm needs a 1x1 convolution");
      return make_convolution_layer(shape, {layer.kernel, input.channels, layer.weights, layer.bias,
                                            layer.scale, layer.shift, layer.rectified});
    case Kind::classifier:
      return make_convolution_layer(shape, {1, static_cast<int>(input.values()), layer.weights, layer.bias});
    case Kind::max_pool:
      return make_pool_layer(layer_shape(input), Pooling::max);
    case Kind::average_pool:
      return make_pool_layer(layer_shape(input), Pooling::average);
    case Kind::global_pool:
      return make_global_pool_layer(layer_shape(input));
    case Kind::concatenation:
      break;
  }
  return nullptr;
}

/// Where each layer's output lies, among a few buffers that are reused.
class BufferPlan {
 public:
  explicit BufferPlan(const std::vector<FoldedLayer>& layers) : places_(layers.size()) {
    const auto count = static_cast<int>(layers.size());
    std::vector<int> wholes(count, none);  // the widest concatenation that a layer is part of, or itself
    std::vector<int> last_readers(count, 0);
    for (int index = count - 1; index >= 0; --index) {
      const FoldedLayer& layer = layers[index];
      if (wholes[index] == none) wholes[index] = index;
      places_[index].pitch = layers[wholes[index]].shape.channels;
      if (layer.kind != Kind::concatenation) continue;
      wholes[layer.input] = wholes[layer.second] = wholes[index];
      places_[layer.second].channel = layers[layer.input].shape.channels;
    }
    for (int index = 0; index < count; ++index) {
      for (const int read : {layers[index].input, layers[index].second}) {
        if (read != none) last_readers[wholes[read]] = index;
      }
    }
    std::vector<int> tenants;
    for (int index = 0; index < count; ++index) {
      const int whole = wholes[index];
      auto tenant = std::ranges::find(tenants, whole);
      if (tenant == tenants.end()) {
        tenant = std::ranges::find_if(tenants, [&](int old) { return last_readers[old] < index; });
      }
      if (tenant == tenants.end()) tenant = tenants.insert(tenant, whole);
      *tenant = whole;
      const int buffer = places_[index].buffer = static_cast<int>(tenant - tenants.begin());
      sizes_.resize(tenants.size());
      sizes_[buffer] = std::max(sizes_[buffer], layers[whole].shape.values());
    }
  }

  std::int64_t bytes_per_image() const {
    std::int64_t floats = 0;
    for (const std::int64_t size : sizes_) floats += size;
    return floats * std::int64_t{sizeof(float)};
  }

  /// Each layer's output, for that many images.
  std::vector<Rows> take(Workspace& memory, int images) const {
    memory.release();
    std::vector<float*> buffers(sizes_.size());
    std::ranges::transform(sizes_, buffers.begin(), [&](auto size) { return memory.take(size * images); });
    std::vector<Rows> outputs(places_.size());
    std::ranges::transform(places_, outputs.begin(), [&](const Place& place) {
      return Rows{buffers[place.buffer] + place.channel, place.pitch};
    });
    return outputs;
  }

 private:
  struct Place {
    int buffer = 0;
    int channel = 0;
    int pitch = 0;
  };
  std::vector<Place> places_;
  std::vector<std::int64_t> sizes_;  ///< floats per image
};

/// At most: Winograd's transform makes weights four times their size.
std::int64_t packed_bytes(const FoldedNetwork& network) {
  std::int64_t floats = 0;
  for (const FoldedLayer& layer : network.layers)
    floats += (layer.kernel == 1 ? 1 : 4) * std::ssize(layer.weights);
  return floats * std::int64_t{sizeof(float)};
}

/// Enough images to pay for reading the weights, and few enough to stay in the cache.
int group_size(std::int64_t weight_bytes, std::int64_t bytes_per_image) {
  constexpr std::int64_t most_images = 12;
  const std::int64_t bytes = std::clamp<std::int64_t>(2 * weight_bytes, 256 << 10, 4 << 20);
  return static_cast<int>(std::clamp<std::int64_t>(bytes / bytes_per_image, 1, most_images));
}

class CpuClassifier final : public Classifier {
 public:
  CpuClassifier(const FoldedNetwork& network, const DeviceInfo& cpu)
      : image_bytes_(network.image.values()),
        classes_(network.classes),
        plan_(network.layers),
        steps_(network.layers.size()),
        team_(cpu.default_lanes),
        memories_(team_.size()) {
    const std::int64_t weight_bytes = packed_bytes(network);
    group_ = group_size(weight_bytes, plan_.bytes_per_image());
    groups_in_memory_ = (cpu.memory_bytes - weight_bytes) / (plan_.bytes_per_image() * group_);
    if (groups_in_memory_ < 1) {
      throw OutOfMemory(
          fmt::format("the model needs more than the {} MiB that are available", cpu.memory_bytes >> 20));
    }
    const ComputeScope scope;
    team_.run(static_cast<int>(steps_.size()), [&](int index, Worker& /*worker*/) {
      const FoldedLayer& layer = network.layers[index];
      steps_[index] = {make_layer(network, layer), layer.input, layer.second,
                       layer.kind == Kind::classifier ? network.layers[layer.input].shape.values() : 0};
    });
  }

  std::vector<float> logits(std::span<const std::uint8_t> pixels) override try {
    const auto images = static_cast<int>(std::ssize(pixels) / image_bytes_);
    std::vector<float> logits(static_cast<std::size_t>(images) * classes_);
    const ComputeScope scope;
    const int threads = team_.size();
    int groups = (images + group_ - 1) / group_;
    if (images >= threads && groups_in_memory_ >= threads) {
      groups = std::min((groups + threads - 1) / threads * threads, images);
      team_.run(groups, [&](int group, Worker& worker) {
        pass(pixels, Share{group, groups}.of(images), memories_[worker.index], logits,
             [&](const Layer& layer, const LayerOperands& operands) {
               worker.workspace.release();
               layer.run(operands, {}, worker.workspace);
             });
      });
    } else {
      for (int group = 0; group < groups; ++group) {
        pass(pixels, Share{group, groups}.of(images), memories_.front(), logits,
             [&](const Layer& layer, const LayerOperands& operands) { share_out(layer, operands); });
      }
    }
    return logits;
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("no memory is left for the CPU's working buffers");
  }

 private:
  struct Step {
    std::unique_ptr<Layer> layer;
    int input = none;
    int addend = none;
    std::int64_t flat_pitch = 0;  ///< where a whole image is read as one row
  };

  template <class Run>
  void pass(std::span<const std::uint8_t> pixels, Range images, Workspace& memory, std::span<float> logits,
            const Run& run) const {
    const std::vector<Rows> outputs = plan_.take(memory, images.size());
    const auto rows_of = [&](int index) { return index == none ? Rows{} : outputs[index]; };
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      if (!step.layer) continue;
      LayerOperands operands{images.size(), &pixels[images.first * image_bytes_], rows_of(step.input),
                             rows_of(step.addend), outputs[index]};
      if (step.flat_pitch > 0) operands.input.pitch = step.flat_pitch;
      run(*step.layer, operands);
    }
    copy_rows(outputs.back(), Rows{logits.data(), classes_}.from(images.first), images.size(), classes_);
  }

  void share_out(const Layer& layer, const LayerOperands& operands) {
    constexpr std::int64_t least_cost = 400'000;  // less would not pay for moving its data to another core
    const auto shares = static_cast<int>(
        std::clamp<std::int64_t>(layer.cost() * operands.images / least_cost, 1, team_.size()));
    team_.run(shares, [&](int index, Worker& worker) {
      worker.workspace.release();
      layer.run(operands, {index, shares}, worker.workspace);
    });
  }

  std::int64_t image_bytes_;
  int classes_;
  BufferPlan plan_;
  std::vector<Step> steps_;
  int group_ = 1;
  std::int64_t groups_in_memory_ = 0;
  Team team_;
  std::vector<Workspace> memories_;  ///< of each worker's activations
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Classifier> make_cpu_classifier(const FoldedNetwork& network, const DeviceInfo& cpu) {
  return std::make_unique<cpu::CpuClassifier>(network, cpu);
}

}  // namespace brood
