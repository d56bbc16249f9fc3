# Op descriptions and shared formulas. Each back end's kernels are a library of their own.
add_library(brood_kernels INTERFACE)
target_include_directories(brood_kernels INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(brood_kernels INTERFACE brood_fmt Threads::Threads)

# From version 13, GCC would not fuse a loop's only chain of multiply-adds, so a sum's bits would depend on its tile.
set(always_fuse -ffp-contract=fast $<$<CXX_COMPILER_ID:GNU>:--param=avoid-fma-max-bits=0>)

add_subdirectory(cuda)
add_subdirectory(svm)
if(NOT BROOD_PORTABLE)
  add_subdirectory(cpu)
endif()
