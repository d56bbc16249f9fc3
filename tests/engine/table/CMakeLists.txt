add_executable(table_tests encoding_test.cpp reader_test.cpp)
target_link_libraries(table_tests PRIVATE brood_table GTest::gtest_main)
target_compile_options(table_tests PRIVATE -O0)
gtest_discover_tests(table_tests)
