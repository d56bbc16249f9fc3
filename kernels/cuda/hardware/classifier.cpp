#include "kernels/cuda/classifier.h"

#include <fmt/format.h>

#include "kernels/cuda/hardware/captures.h"
#include "kernels/cuda/hardware/cublas.h"
#include "kernels/errors.h"

namespace brood::cuda {
namespace {

/// cuBLAS repeats its bits across streams only if each has its own workspace. This is the size it asks for on
/// Hopper.
constexpr std::int64_t workspace_bytes = std::int64_t{32} << 20;

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = fmt::format("cuBLAS failed: {}", cublas().status_text(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) throw Unsupported(message);
  throw DeviceFault(message);
}

/// Row-major, with `width` values in a stored row.
struct Operand {
  const char* values;
  int width;
  cublasOperation_t operation = CUBLAS_OP_N;
};

/// c[rows][columns] = a · b. cuBLAS is column-major, so it is asked for cᵀ = bᵀ · aᵀ.
void multiply(void* handle, Operand a, Operand b, int rows, int columns, int depth, char* c,
              cudaDataType type) {
  const float one = 1;
  const float zero = 0;
  check(cublas().gemm(static_cast<cublasHandle_t>(handle), b.operation, a.operation, columns, rows, depth,
                      &one, b.values, CUDA_R_16F, b.width, a.values, CUDA_R_16F, a.width, &zero, c, type,
                      columns, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

}  // namespace

Classifier::Classifier(Stream& stream) : workspace_(stream.allocate(workspace_bytes)) {
  handle_ = make_handle<cublasContext>([](cublasHandle_t* made) { check(cublas().create(made)); },
                                       cublas().destroy);
  auto* handle = static_cast<cublasHandle_t>(handle_.get());
  check(cublas().set_math_mode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  check(cublas().set_stream(handle, static_cast<cudaStream_t>(stream.handle())));
  // Setting the stream would discard it.
  check(cublas().set_workspace(handle, workspace_.get(), workspace_bytes));
}

void Classifier::enqueue(char* arena, const Linear& op) {
  multiply(handle_.get(), {arena + op.input, op.features}, {arena + op.weights, op.features, CUBLAS_OP_T},
           op.batch, op.outputs, op.features, arena + op.logits, CUDA_R_32F);
}

void Classifier::enqueue(char* arena, const LinearBackward& op) {
  multiply(handle_.get(), {arena + op.gradient, op.outputs, CUBLAS_OP_T}, {arena + op.input, op.features},
           op.outputs, op.features, op.batch, arena + op.weight_gradient, CUDA_R_32F);
  multiply(handle_.get(), {arena + op.gradient, op.outputs}, {arena + op.weights, op.features}, op.batch,
           op.features, op.outputs, arena + op.input_gradient, CUDA_R_16F);
}

}  // namespace brood::cuda
