// The rival implementations of a convolution and its backward op. rival.cpp holds the list.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "kernels/cuda/runtime.h"
#include "kernels/cudnn/library.h"
#include "kernels/target.h"

namespace brood::cuda {

enum class Direction : std::uint8_t { forward, backward };

/// Starts cuDNN on first use, since a lane may never need it.
class LazyCudnn {
 public:
  explicit LazyCudnn(Stream& stream, cudnn::Heuristics first = cudnn::Heuristics::fastest)
      : stream_(stream), first_(first) {}
  cudnn::Library* operator->() { return library_ ? &*library_ : &library_.emplace(stream_, first_); }
  void trim() {
    if (library_) library_->trim();
  }

 private:
  Stream& stream_;
  cudnn::Heuristics first_;
  std::optional<cudnn::Library> library_;
};

/// Every rival writes the weight gradient as fp16 parts, and may use the op's `Scratch`.
struct Rival {
  std::string_view name;
  bool chooses_by_batch;  ///< another batch size may run another kernel
  /// How many variants the tuner should try; 0 where the rival does not apply. Any variant number is valid.
  int (*variants)(const Hardware&, Direction, const ConvolutionShape&);
  int (*parts)(const Hardware&, bool alone, const ConvolutionShape&, int variant);
  void (*forward)(const Site&, LazyCudnn&, const Convolve&, int variant);
  void (*backward)(const Site&, LazyCudnn&, const ConvolveBackward&, int variant);
};

/// Our row kernels around plain cuDNN convolutions. It always applies, and the others are checked against it.
extern const Rival composed;
extern const Rival cudnn_fused;
extern const Rival direct;

std::span<const Rival* const> rivals();

struct Choice {
  const Rival* rival = &composed;
  int variant = 0;
};

/// An op's scratch space: a packed tensor of each side's size, then some arrays of a float per channel.
class Scratch {
 public:
  static constexpr int arrays = 8;

  Scratch(const ConvolutionShape& shape, Offset start);
  View input() const { return input_; }
  View output() const { return output_; }
  Offset array(int index) const { return arrays_ + index * array_bytes_; }

  static std::int64_t bytes(const ConvolutionShape& shape) { return Scratch(shape, 0).array(arrays); }

 private:
  View input_;
  View output_;
  Offset arrays_;
  std::int64_t array_bytes_;
};

}  // namespace brood::cuda
