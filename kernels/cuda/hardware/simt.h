// All that kernels know of the hardware. The emulator puts a twin of this header on the include path.
#pragma once

#include <cuda_fp16.h>

#include "kernels/cuda/hardware/check.h"
#include "kernels/cuda/simt_types.h"

#define BROOD_DEVICE __device__ __forceinline__
#define BROOD_KERNEL(max_threads, min_blocks) __global__ __launch_bounds__(max_threads, min_blocks) void
#define BROOD_ARGUMENT const __grid_constant__

namespace brood::cuda {

/// Without wgmma every operand passes through registers, and products issued in batches would spill them.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool batch_products = true;
#define BROOD_UNROLL_PRODUCTS _Pragma("unroll")
#else
inline constexpr bool batch_products = false;
#define BROOD_UNROLL_PRODUCTS _Pragma("unroll 1")
#endif

BROOD_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
BROOD_DEVICE int block_threads() { return static_cast<int>(blockDim.x); }
BROOD_DEVICE int block_x() { return static_cast<int>(blockIdx.x); }
BROOD_DEVICE int block_y() { return static_cast<int>(blockIdx.y); }
/// The same, read afresh: what is derived from it stays where it is written, and holds no register elsewhere.
BROOD_DEVICE int fresh_thread_index() {
  int index = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  __builtin_assume(index >= 0);
  return index;
}
/// Through a shuffle, which tells the compiler that the whole warp agrees.
BROOD_DEVICE int warpgroup_index() { return __shfl_sync(~0U, fresh_thread_index() / warpgroup_threads, 0); }
BROOD_DEVICE void sync_block() { __syncthreads(); }

template <class T>
BROOD_DEVICE T shuffle_xor(T value, int mask) {
  return __shfl_xor_sync(~0U, value, mask);
}

BROOD_DEVICE int warp_maximum(int value) { return __reduce_max_sync(~0U, value); }

/// Of the multiprocessor, so threads read different values. It may jump if the block is pre-empted.
BROOD_DEVICE std::uint64_t clock_cycles() { return static_cast<std::uint64_t>(clock64()); }

/// Returns the sum as it was before.
BROOD_DEVICE int atomic_add(int* sum, int value) { return atomicAdd(sum, value); }
BROOD_DEVICE void atomic_add(std::int64_t* sum, std::int64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(sum), static_cast<unsigned long long>(value));
}

BROOD_DEVICE std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) { return __umulhi(a, b); }

/// global + count · bytes, in the one instruction that the compiler would not always choose.
BROOD_DEVICE char* stride_global(char* global, int count, int bytes) {
  char* result = nullptr;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(result) : "r"(count), "r"(bytes), "l"(global));
  __builtin_assume(__isGlobal(result));
  return result;
}

// Half-precision arithmetic on pairs.

BROOD_DEVICE __half2 as_half2(Pair pair) { return *reinterpret_cast<const __half2*>(&pair); }
BROOD_DEVICE Pair as_pair(__half2 value) { return *reinterpret_cast<const Pair*>(&value); }

BROOD_DEVICE Pair pack(float first, float second) { return as_pair(__floats2half2_rn(first, second)); }
BROOD_DEVICE FloatPair unpack(Pair pair) {
  return {__low2float(as_half2(pair)), __high2float(as_half2(pair))};
}
BROOD_DEVICE Pair add(Pair a, Pair b) { return as_pair(__hadd2_rn(as_half2(a), as_half2(b))); }
BROOD_DEVICE Pair subtract(Pair a, Pair b) { return as_pair(__hsub2_rn(as_half2(a), as_half2(b))); }
BROOD_DEVICE Pair multiply_add(Pair a, Pair b, Pair c) {
  return as_pair(__hfma2(as_half2(a), as_half2(b), as_half2(c)));
}
/// Of a NaN and a number, the number.
BROOD_DEVICE Pair maximum(Pair a, Pair b) { return as_pair(__hmax2(as_half2(a), as_half2(b))); }
/// All ones in each half where a > b.
BROOD_DEVICE Pair greater_mask(Pair a, Pair b) { return __hgt2_mask(as_half2(a), as_half2(b)); }

// Memory.

BROOD_DEVICE Vector* shared_memory() {
  extern __shared__ Vector shared[];
  return shared;
}

/// The address of a SharedMatrix that starts at this Vector.
BROOD_DEVICE int shared_address(const Vector* shared) {
  return static_cast<int>(__cvta_generic_to_shared(shared) >> 4);
}

/// From global memory, past the L1 cache.
BROOD_DEVICE Vector load(const Vector* global) {
  const uint4 value = __ldcg(reinterpret_cast<const uint4*>(global));
  return {{value.x, value.y, value.z, value.w}};
}

/// Starts copying a Vector if `real`, and otherwise stores four times `padding`.
BROOD_DEVICE void copy_async(Vector* shared, const Vector* global, bool real, Pair padding) {
  asm volatile(
      "{ .reg .pred real; setp.ne.b32 real, %2, 0;"
      "  @real cp.async.cg.shared.global [%0], [%1], 16;"
      "  @!real st.shared.v4.b32 [%0], {%3, %3, %3, %3}; }" ::"r"(
          static_cast<int>(__cvta_generic_to_shared(shared))),
      "l"(global), "r"(static_cast<int>(real)), "r"(padding)
      : "memory");
}

/// Ends this thread's batch of copies, which may be empty.
BROOD_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Until no more than this thread's latest `pending` batches are under way.
template <int pending>
BROOD_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

// Warp-wide matrix instructions.

/// ldmatrix: threads 8i to 8i+7 give the addresses of block i's rows, and each thread gets a pair of each
/// block.
template <Along along>
BROOD_DEVICE Vector load_four_blocks(int address) {
  Vector v;
  if constexpr (along == Along::depth) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(v.pair[0]), "=r"(v.pair[1]), "=r"(v.pair[2]), "=r"(v.pair[3])
                 : "r"(address * 16)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(v.pair[0]), "=r"(v.pair[1]), "=r"(v.pair[2]), "=r"(v.pair[3])
                 : "r"(address * 16)
                 : "memory");
  }
  return v;
}

/// stmatrix, the reverse of `load_four_blocks<Along::depth>`.
BROOD_DEVICE void store_four_blocks(int address, Vector v) {
#if __CUDA_ARCH__ >= 900
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address * 16),
               "r"(v.pair[0]), "r"(v.pair[1]), "r"(v.pair[2]), "r"(v.pair[3])
               : "memory");
#else
  const int lane = fresh_thread_index() % warp_threads;
#pragma unroll
  for (int block = 0; block < 4; ++block) {
    const int row = __shfl_sync(~0U, address, 8 * block + lane / 4);
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(row * 16 + lane % 4 * 4), "r"(v.pair[block]) : "memory");
  }
#endif
}

/// mma.m16n8k16: four sums of each thread += a · b.
BROOD_DEVICE void warp_multiply(float* sums, Vector a, Pair b0, Pair b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.pair[0]), "r"(a.pair[1]), "r"(a.pair[2]), "r"(a.pair[3]), "r"(b0), "r"(b1));
}

/// Every kernel asks for the same split of L1 and shared memory, since kernels that differ in it cannot share
/// a multiprocessor.
template <class... Arguments>
void launch(const Site& site, void (*kernel)(char*, Arguments...), Grid grid, const Arguments&... arguments) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             site.hardware.shared_per_block),
        "loading a kernel");
  check(cudaFuncSetAttribute(function, cudaFuncAttributePreferredSharedMemoryCarveout,
                             cudaSharedmemCarveoutMaxShared),
        "loading a kernel");
  const void* pointers[] = {&site.arena, &arguments...};
  check(cudaLaunchKernel(function, dim3(grid.x, grid.y), dim3(grid.threads), const_cast<void**>(pointers),
                         grid.shared_bytes, static_cast<cudaStream_t>(site.stream.handle())),
        "launching a kernel");
}

}  // namespace brood::cuda
