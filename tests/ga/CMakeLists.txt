add_executable(ga_tests evolve_test.cpp network_species_test.cpp plan_test.cpp run_test.cpp scheduler_test.cpp settings_test.cpp)
target_link_libraries(ga_tests PRIVATE brood_ga GTest::gtest_main)
target_compile_options(ga_tests PRIVATE -O0)
gtest_discover_tests(ga_tests DISCOVERY_MODE PRE_TEST)
