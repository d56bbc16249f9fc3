add_executable(svm_search_tests search_test.cpp species_test.cpp)
target_link_libraries(svm_search_tests PRIVATE brood_ga GTest::gtest_main)
target_compile_options(svm_search_tests PRIVATE -O0)
gtest_discover_tests(svm_search_tests DISCOVERY_MODE PRE_TEST)
