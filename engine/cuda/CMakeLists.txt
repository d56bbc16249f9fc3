# The executor knows no CUDA header, so the tests also link it with their emulator.
add_library(brood_cuda_executor OBJECT
  cuda_device.cpp cuda_lane.cpp rule_cache.cpp svm/backend.cpp svm/card_set.cpp svm/launcher.cpp)
target_link_libraries(brood_cuda_executor PUBLIC brood_engine)
target_compile_definitions(brood_cuda_executor PRIVATE BROOD_VERSION="${PROJECT_VERSION}")

if(BROOD_HAS_CUDA)
  add_library(brood_backend_cuda STATIC)
  target_link_libraries(brood_backend_cuda PUBLIC brood_cuda_executor PRIVATE brood_kernels_cuda)
else()
  add_library(brood_backend_cuda STATIC unavailable.cpp)
  target_link_libraries(brood_backend_cuda PUBLIC brood_program)
endif()
