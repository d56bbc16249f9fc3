#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>
#include <shared_mutex>

namespace brood::cuda {

/// Held shared while a graph is captured. Synchronising the device from any thread would break the capture.
inline std::shared_mutex capture_mutex;

/// Owns a library's handle, whose creation and destruction may synchronise the device, and must find the
/// same card current. create(Handle**) throws if it fails.
template <class Handle, class Create, class Destroy>
std::shared_ptr<Handle> make_handle(Create create, Destroy destroy) {
  Handle* handle = nullptr;
  int card = 0;
  cudaGetDevice(&card);
  {
    const std::lock_guard lock(capture_mutex);
    create(&handle);
  }
  return {handle, [card, destroy](Handle* finished) {
            const std::lock_guard lock(capture_mutex);
            int current = card;
            cudaGetDevice(&current);
            cudaSetDevice(card);
            destroy(finished);
            cudaSetDevice(current);
          }};
}

}  // namespace brood::cuda
