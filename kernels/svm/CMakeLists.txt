# Needs no oneDNN, so that a portable build predicts too.
add_library(brood_kernels_svm STATIC cpu/core_solver.cpp cpu/kernel_matrix.cpp cpu/points.cpp cpu/sparse_points.cpp)
target_link_libraries(brood_kernels_svm PUBLIC brood_kernels)
# The compiler vectorises a choice between two floats only if comparing them cannot trap.
target_compile_options(brood_kernels_svm PRIVATE -O3 ${always_fuse} -fno-trapping-math -fopenmp-simd -Wno-psabi)
