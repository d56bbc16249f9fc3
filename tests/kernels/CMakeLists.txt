add_library(brood_rival_tests OBJECT cuda/rivals_test.cpp)
target_link_libraries(brood_rival_tests PUBLIC brood_kernels GTest::gtest_main)
target_compile_options(brood_rival_tests PRIVATE -O0)

if(NOT BROOD_PORTABLE)
  add_executable(emulated_kernel_tests cuda/rules_test.cpp)
  target_link_libraries(emulated_kernel_tests PRIVATE brood_rival_tests brood_emulator)
  target_compile_options(emulated_kernel_tests PRIVATE -O0)
  gtest_discover_tests(emulated_kernel_tests TEST_PREFIX emulator. DISCOVERY_MODE PRE_TEST)
endif()

if(BROOD_HAS_CUDA)
  target_link_libraries(brood_gpu_tests PRIVATE brood_rival_tests brood_kernels_cuda)
endif()

if(BROOD_HAS_CUDA AND NOT BROOD_PORTABLE)
  add_executable(cudnn_plan_tests cudnn/plans_test.cpp cuda/cublas_test.cpp)
  target_link_libraries(cudnn_plan_tests PRIVATE brood_kernels_cuda brood_ga nlohmann_json::nlohmann_json GTest::gtest_main)
  target_compile_options(cudnn_plan_tests PRIVATE -O0)
  # NVIDIA's libraries leak while planning with no device, partly in modules that they unload again.
  gtest_discover_tests(cudnn_plan_tests TEST_PREFIX cudnn. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endif()
