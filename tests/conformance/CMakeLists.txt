add_library(brood_checks STATIC cases.cpp lockstep.cpp network_check.cpp rig.cpp)
target_link_libraries(brood_checks PUBLIC brood_reference)

# An executable that links this directly, and defines the functions of test_device.h, runs the suite.
add_library(brood_conformance OBJECT prediction.cpp suite.cpp)
target_link_libraries(brood_conformance PUBLIC brood_checks brood_inference GTest::gtest_main)
target_compile_options(brood_conformance PRIVATE -O0)  # GoogleTest's macros are slow to optimise

if(NOT BROOD_PORTABLE)
  add_executable(brood_cpu_tests cpu_device.cpp)
  target_link_libraries(brood_cpu_tests PRIVATE brood_conformance brood_backend_cpu)
  gtest_discover_tests(brood_cpu_tests TEST_PREFIX cpu. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endif()

add_executable(brood_gpu_tests gpu_device.cpp)
target_link_libraries(brood_gpu_tests PRIVATE brood_conformance brood_backend_cuda)
gtest_discover_tests(brood_gpu_tests TEST_PREFIX gpu. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
