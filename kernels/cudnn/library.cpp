#include "kernels/cudnn/library.h"

#include "kernels/cuda/hardware/captures.h"
#include "kernels/cudnn/plans.h"

namespace brood::cudnn {

struct Library::State {
  Heuristics first{};
  cuda::Memory workspace;
  std::shared_ptr<cudnnContext> handle;
  std::map<std::pair<Pattern, ConvolutionShape>, Plans> plans;
};

Library::Library(cuda::Stream& stream, Heuristics first) : state_(std::make_shared<State>()) {
  state_->first = first;
  state_->workspace = stream.allocate(workspace_bytes);
  state_->handle = cuda::make_handle<cudnnContext>(
      [](cudnnHandle_t* made) { check(cudnnCreate(made), "starting"); }, cudnnDestroy);
  check(cudnnSetStream(state_->handle.get(), static_cast<cudaStream_t>(stream.handle())), "starting");
}

void Library::run(Pattern pattern, const ConvolutionShape& shape, int engine, const Tensors& tensors) {
  const PlanTarget target{state_->handle.get()};
  Plans& plans =
      state_->plans.try_emplace({pattern, shape}, target, pattern, shape, state_->first).first->second;
  std::vector<std::int64_t> ids;
  std::vector<void*> pointers;
  for (const auto& [tensor, pointer] : tensors) {
    ids.push_back(static_cast<std::int64_t>(tensor));
    pointers.push_back(pointer);
  }
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(pointers), pointers.data())
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, state_->workspace.get())
      .finish();
  check(cudnnBackendExecute(target.handle, plans.plan(engine).get(), pack.get()), "running a plan");
}

// The backend API's heuristics offer no engine for pooling by itself, so this uses the older calls.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
void Library::pool(char* arena, const Pool& op) {
  const auto describe = [](Extent extent, View view) {
    cudnnTensorDescriptor_t tensor = nullptr;
    check(cudnnCreateTensorDescriptor(&tensor), "pooling");
    std::shared_ptr<cudnnTensorStruct> owned(tensor, cudnnDestroyTensorDescriptor);
    const int line = extent.width * view.pitch;
    check(cudnnSetTensor4dDescriptorEx(tensor, CUDNN_DATA_HALF, extent.batch, view.channels, extent.height,
                                       extent.width, extent.height * line, 1, line, view.pitch),
          "pooling");
    return owned;
  };
  cudnnPoolingDescriptor_t window = nullptr;
  check(cudnnCreatePoolingDescriptor(&window), "pooling");
  const std::shared_ptr<cudnnPoolingStruct> owned(window, cudnnDestroyPoolingDescriptor);
  const auto mode = op.kind == Pooling::max ? CUDNN_POOLING_MAX : CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  check(cudnnSetPooling2dDescriptor(window, mode, CUDNN_NOT_PROPAGATE_NAN, 2, 2, 0, 0, 2, 2), "pooling");
  const float one = 1;
  const float zero = 0;
  check(cudnnPoolingForward(state_->handle.get(), window, &one, describe(op.extent, op.input).get(),
                            arena + op.input.offset, &zero, describe(op.extent.halved(), op.output).get(),
                            arena + op.output.offset),
        "pooling");
}
#pragma GCC diagnostic pop

void Library::trim() {
  constexpr std::size_t most_graphs = 16;  // Each holds about half a megabyte.
  if (state_->plans.size() > most_graphs) state_->plans.clear();
}

}  // namespace brood::cudnn
