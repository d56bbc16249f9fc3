// cuBLAS is loaded when a card is opened. Linked, it would add 0.1 s and 200 MB to the start of every
// command.
#pragma once

#include <cublas_v2.h>

#include "kernels/cuda/hardware/shared_library.h"

namespace brood::cuda {

struct Cublas : SharedLibrary {
  using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*, cudaDataType, int,
                              const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);

  Cublas() : SharedLibrary("cublas", CUBLAS_VER_MAJOR) {}

  BROOD_LOADED(property, cublasGetProperty);
  BROOD_LOADED(status_text, cublasGetStatusString);
  BROOD_LOADED(create, cublasCreate_v2);
  BROOD_LOADED(destroy, cublasDestroy_v2);
  BROOD_LOADED(set_math_mode, cublasSetMathMode);
  BROOD_LOADED(set_stream, cublasSetStream_v2);
  BROOD_LOADED(set_workspace, cublasSetWorkspace_v2);
  /// The header overloads this name. The cast fails to compile unless `Gemm` is one of its types.
  decltype(static_cast<Gemm*>(cublasGemmEx)) gemm = find<Gemm>("cublasGemmEx");
};

inline const Cublas& cublas() {
  static const Cublas library;
  return library;
}

}  // namespace brood::cuda
