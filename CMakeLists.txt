cmake_minimum_required(VERSION 3.25)
project(brood VERSION 0.1.0 DESCRIPTION "Evolves convolutional networks and support vector machines" LANGUAGES CXX)

include(cmake/Options.cmake)
include(cmake/Cuda.cmake)

# Each layer links only the one below it: apps → ga → engine → kernels.
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(ga)
add_subdirectory(apps)

if(NOT BROOD_PORTABLE)
  include(cmake/Library.cmake)
endif()
if(BROOD_INSTALL)
  include(cmake/Install.cmake)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(brood PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(BROOD_TESTS)
  enable_testing()
  add_subdirectory(apps/svm_bench)
  add_subdirectory(tests)
endif()

if(NOT BROOD_HAS_CUDA)
  message(NOTICE "This build is CPU-only. The CUDA back end needs nvcc, cuDNN 9.8 or newer, and BROOD_CUDA=ON.")
endif()
