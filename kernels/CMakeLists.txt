# Op descriptions and shared formulas. Each back end's kernels are a library of their own.
add_library(brood_kernels INTERFACE)
target_include_directories(brood_kernels INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(brood_kernels INTERFACE brood_fmt Threads::Threads)

add_subdirectory(cuda)
add_subdirectory(svm)
if(NOT BROOD_PORTABLE)
  add_subdirectory(cpu)
endif()
