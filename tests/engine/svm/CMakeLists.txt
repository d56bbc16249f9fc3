# The solver's suite joins every back end's tests.
add_library(brood_svm_suite OBJECT suite.cpp)
target_link_libraries(brood_svm_suite PUBLIC brood_svm_peer GTest::gtest_main)
target_compile_options(brood_svm_suite PRIVATE -O0)  # GoogleTest's macros are slow to optimise
target_link_libraries(brood_gpu_tests PRIVATE brood_svm_suite)

if(NOT BROOD_PORTABLE)
  target_link_libraries(brood_cpu_tests PRIVATE brood_svm_suite)
  target_link_libraries(brood_emulator_tests PRIVATE brood_svm_suite)

  add_executable(svm_part_tests parts_test.cpp)
  target_link_libraries(svm_part_tests PRIVATE brood_svm_peer brood_kernels_svm GTest::gtest_main)
  target_compile_options(svm_part_tests PRIVATE -O0)
  gtest_discover_tests(svm_part_tests DISCOVERY_MODE PRE_TEST)

  add_test(NAME SvmBench.Agreement COMMAND brood_svm_bench agreement generated:150x10x3 --device cpu)
endif()
