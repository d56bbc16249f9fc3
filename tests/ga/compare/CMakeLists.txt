add_executable(compare_tests compare_test.cpp ../replay/table_test.cpp ../statistics/significance_test.cpp)
target_link_libraries(compare_tests PRIVATE brood_ga GTest::gtest_main)
target_compile_options(compare_tests PRIVATE -O0)
target_compile_definitions(compare_tests PRIVATE
  BROOD_REPLAY_TABLE="${PROJECT_SOURCE_DIR}/replay/fashion-mnist.replay")
gtest_discover_tests(compare_tests DISCOVERY_MODE PRE_TEST)
