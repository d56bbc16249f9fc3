#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>
#include <thrust/transform_reduce.h>

#include "kernels/cuda/statistics.h"
#include "kernels/errors.h"

namespace brood::cuda {
namespace {

/// Thrust's own allocator would call cudaFree, which stalls every lane.
struct StreamAllocator {
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) { return blocks.emplace_back(stream.allocate(bytes)).get(); }
  void deallocate(char* /*block*/, std::size_t /*bytes*/) {}

  Stream& stream;
  std::vector<Memory> blocks;
};

struct Add {
  __device__ ChannelSums operator()(ChannelSums a, ChannelSums b) const {
    return {a.values + b.values, a.squares + b.squares};
  }
};

struct ReadByte {
  const std::uint8_t* first;
  int stride;
  __device__ ChannelSums operator()(std::int64_t index) const {
    const std::uint64_t value = first[index * stride];
    return {value, value * value};
  }
};

struct Compare {
  const std::int32_t* a;
  const std::int32_t* b;
  __device__ ChannelSums operator()(std::int64_t index) const { return {a[index] == b[index] ? 1U : 0U, 0}; }
};

template <class Term>
ChannelSums sum(Stream& stream, std::int64_t count, Term term) {
  stream.make_current();
  StreamAllocator allocator{stream, {}};
  const thrust::counting_iterator<std::int64_t> first(0);
  try {
    return thrust::transform_reduce(
        thrust::cuda::par(allocator).on(static_cast<cudaStream_t>(stream.handle())), first, first + count,
        term, ChannelSums{}, Add{});
  } catch (const thrust::system_error& error) {
    throw DeviceFault(error.what());
  }
}

}  // namespace

ChannelSums sum_channel(Stream& stream, const std::uint8_t* first, std::int64_t count, int stride) {
  return sum(stream, count, ReadByte{first, stride});
}

int count_equal(Stream& stream, const std::int32_t* a, const std::int32_t* b, int count) {
  return static_cast<int>(sum(stream, count, Compare{a, b}).values);
}

}  // namespace brood::cuda
