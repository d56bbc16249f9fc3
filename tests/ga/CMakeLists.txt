add_executable(ga_tests genetic/evolve_test.cpp network/species_test.cpp network/plan_test.cpp network/run_test.cpp scheduler_test.cpp network/settings_test.cpp)
target_link_libraries(ga_tests PRIVATE brood_ga GTest::gtest_main)
target_compile_options(ga_tests PRIVATE -O0)
gtest_discover_tests(ga_tests DISCOVERY_MODE PRE_TEST)
