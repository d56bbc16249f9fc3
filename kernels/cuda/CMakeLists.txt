# Host code that knows no CUDA header. It serves the hardware and the tests' emulator alike.
add_library(brood_kernels_cuda_host OBJECT
  direct/tiling.cpp dispatcher.cpp rivals/composed.cpp rivals/direct.cpp rivals/rival.cpp
  tuning/rules.cpp tuning/selector.cpp tuning/tuner.cpp)
target_link_libraries(brood_kernels_cuda_host PUBLIC brood_kernels)

# Kernels written against simt.h, which the emulator compiles too.
set(kernels
  backward_rows.cu direct/backward.cu direct/forward.cu forward_rows.cu loss.cu orthogonalise.cu rivals/cudnn_fused.cu
  svm.cu tuning/sample_layer.cu update.cu)
list(TRANSFORM kernels PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(BROOD_CUDA_KERNELS ${kernels} CACHE INTERNAL "")

if(BROOD_HAS_CUDA)
  add_library(brood_kernels_cuda STATIC
    ${kernels} hardware/classifier.cpp hardware/recorder.cpp hardware/runtime.cpp hardware/statistics.cu
    ../cudnn/descriptor.cpp ../cudnn/library.cpp ../cudnn/patterns.cpp ../cudnn/plans.cpp)
  # A kernel value must have the same bits wherever its formula is inlined.
  set_source_files_properties(svm.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
  target_include_directories(brood_kernels_cuda PUBLIC hardware)
  target_include_directories(brood_kernels_cuda SYSTEM PUBLIC ${BROOD_CUDNN_INCLUDE}
                                                PRIVATE ${CUDAToolkit_CUPTI_INCLUDE_DIR})
  # The static runtime, and no libcuda, so that the program starts on a machine with no driver.
  target_link_libraries(brood_kernels_cuda
    PUBLIC brood_kernels_cuda_host CUDA::cudart_static
    PRIVATE CUDA::nvtx3 ${BROOD_CUDNN} ${CMAKE_DL_LIBS})
  # cuBLAS is loaded by name, and its folder need not be one that the loader knows.
  get_filename_component(cublas_folder ${CUDA_cublas_LIBRARY} DIRECTORY)
  target_link_options(brood_kernels_cuda INTERFACE LINKER:-rpath,${cublas_folder})
endif()
