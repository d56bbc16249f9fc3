# oneDNN's own CMake package would also demand OpenCL's development files.
find_library(BROOD_ONEDNN dnnl REQUIRED)
find_path(BROOD_ONEDNN_INCLUDE oneapi/dnnl/dnnl.hpp REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(brood_kernels_cpu STATIC
  convolution.cpp elementwise.cpp head.cpp onednn.cpp orthogonalise.cpp pointwise.cpp pooling.cpp product.cpp readers.cpp
  sink.cpp sums.cpp team.cpp update.cpp winograd.cpp
  inference/convolution.cpp inference/direct.cpp inference/pixels.cpp)
target_include_directories(brood_kernels_cpu SYSTEM PRIVATE ${BROOD_ONEDNN_INCLUDE})
target_link_libraries(brood_kernels_cpu PUBLIC brood_kernels PRIVATE ${BROOD_ONEDNN} ${OpenMP_CXX_LIBRARIES})
# Wide vectors cross no call between functions of different instruction sets, so their ABI does not matter.
target_compile_options(brood_kernels_cpu PRIVATE -O3 ${always_fuse} -Wno-psabi)
