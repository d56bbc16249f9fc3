#include "kernels/cuda/runtime.h"

#include <cudnn.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cstdlib>
#include <limits>
#include <mutex>

#include "kernels/cuda/hardware/captures.h"
#include "kernels/cuda/hardware/check.h"
#include "kernels/cuda/hardware/cublas.h"
#include "kernels/errors.h"

namespace brood::cuda {
namespace {

constexpr int pending_graphs = 3;

cudaStream_t native(const Stream& stream) { return static_cast<cudaStream_t>(stream.handle()); }

/// An event that puts its waiter to sleep, since there may be more lanes than cores.
std::shared_ptr<CUevent_st> make_event(unsigned timing = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | timing), "creating an event");
  return {event, cudaEventDestroy};
}

std::string dotted(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string library_version(const std::function<void(libraryPropertyType, int*)>& get) {
  std::array<int, 3> parts{};
  get(MAJOR_VERSION, parts.data());
  get(MINOR_VERSION, &parts[1]);
  get(PATCH_LEVEL, &parts[2]);
  return fmt::format("{}", fmt::join(parts, "."));
}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  const std::string message = fmt::format("CUDA failed while {}: {}", what, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceFault(message);
}

std::pair<int, std::string> count_cards() {
  // With the default of 8 hardware queues, lanes would wait on each other. CUDA reads this as it starts.
  static std::once_flag once;
  std::call_once(once, [] { setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*overwrite=*/0); });
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return {0, cudaGetErrorString(status)};
  return {count, ""};
}

Card open_card(int index) {
  check(cudaSetDevice(index), "opening the device");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "reading the device's properties");
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the device's free memory");

  // Giving memory back to the driver would stall every lane, so the pool keeps it for the next genome. Nor
  // may the pool make one lane wait for another in order to reuse a block.
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  int no = 0;
  check(cudaDeviceGetDefaultMemPool(&pool, index), "finding the memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "setting up the memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &no),
        "setting up the memory pool");

  int driver = 0;
  check(cudaDriverGetVersion(&driver), "reading the driver's version");
  return {{properties.major * 10 + properties.minor, properties.multiProcessorCount,
           static_cast<int>(properties.sharedMemPerBlockOptin),
           static_cast<int>(properties.sharedMemPerMultiprocessor)},
          properties.name,
          static_cast<std::int64_t>(free_bytes),
          static_cast<std::int64_t>(total_bytes),
          {{"driver", dotted(driver)},
           {"cuda", dotted(CUDART_VERSION)},
           {"cudnn", library_version(cudnnGetProperty)},
           {"cublas", library_version(cublas().property)}}};
}

Stream::Stream(int card) : card_(card) {
  make_current();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  handle_ = std::shared_ptr<CUstream_st>(stream, cudaStreamDestroy);
}

void Stream::make_current() const { check(cudaSetDevice(card_), "opening the device"); }

Memory Stream::allocate(std::int64_t bytes) {
  make_current();
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, bytes, native(*this)), "allocating memory");
  return {static_cast<char*>(memory), [stream = *this](char* block) {
            cudaFreeAsync(block, native(stream));
            cudaStreamSynchronize(native(stream));  // so that any lane can reuse the block at once
          }};
}

void Stream::zero(char* device, std::int64_t bytes) {
  make_current();
  check(cudaMemsetAsync(device, 0, bytes, native(*this)), "clearing memory");
}

void Stream::write(char* device, std::span<const std::byte> host) {
  make_current();
  check(cudaMemcpyAsync(device, host.data(), host.size(), cudaMemcpyHostToDevice, native(*this)),
        "copying in");
  wait();
}

void Stream::read(const char* device, std::span<std::byte> host) {
  make_current();
  check(cudaMemcpyAsync(host.data(), device, host.size(), cudaMemcpyDeviceToHost, native(*this)),
        "copying out");
  wait();
}

void Stream::wait() {
  make_current();  // An event belongs to the current card, and must be on its stream's.
  const auto event = make_event();
  check(cudaEventRecord(event.get(), native(*this)), "running kernels");
  check(cudaEventSynchronize(event.get()), "running kernels");
}

double Stream::seconds(const std::function<void()>& enqueue) {
  make_current();
  const auto start = make_event(cudaEventDefault);
  const auto stop = make_event(cudaEventDefault);
  check(cudaEventRecord(start.get(), native(*this)), "timing kernels");
  enqueue();
  check(cudaEventRecord(stop.get(), native(*this)), "timing kernels");
  check(cudaEventSynchronize(stop.get()), "timing kernels");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "timing kernels");
  return milliseconds / 1000;
}

std::function<void()> Stream::capture(const std::function<void()>& enqueue) {
  make_current();
  cudaStream_t stream = native(*this);
  cudaGraph_t graph = nullptr;
  std::shared_lock lock(capture_mutex);
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "capturing a graph");
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "capturing a graph");
  lock.unlock();
  const std::shared_ptr<CUgraph_st> owned_graph(graph, cudaGraphDestroy);
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph), "instantiating a graph");

  std::array<std::shared_ptr<CUevent_st>, pending_graphs> done;
  for (auto& event : done) event = make_event();
  return [owner = *this, stream, done, next = 0,
          instance = std::shared_ptr<CUgraphExec_st>(instance, cudaGraphExecDestroy)]() mutable {
    owner.make_current();
    cudaEvent_t oldest = done.at(next).get();
    next = (next + 1) % pending_graphs;
    check(cudaEventSynchronize(oldest), "running a graph");
    check(cudaGraphLaunch(instance.get(), stream), "launching a graph");
    check(cudaEventRecord(oldest, stream), "launching a graph");
  };
}

Range::Range(const char* name) { nvtxRangePushA(name); }
Range::~Range() { nvtxRangePop(); }

}  // namespace brood::cuda
