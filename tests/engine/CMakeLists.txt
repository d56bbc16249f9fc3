add_executable(engine_tests
  architecture_test.cpp files_test.cpp initialisation_test.cpp recipe_test.cpp training_test.cpp)
target_link_libraries(engine_tests PRIVATE brood_devices GTest::gtest_main)
target_compile_definitions(engine_tests PRIVATE BROOD_HAS_CPU=$<NOT:$<BOOL:${BROOD_PORTABLE}>>)
# GoogleTest's macros take most of the optimiser's time, and the work is done in the libraries.
target_compile_options(engine_tests PRIVATE -O0)
gtest_discover_tests(engine_tests NO_PRETTY_VALUES)

add_subdirectory(data)

# Defines the back ends' entry points itself, so it is a program of its own.
add_executable(device_choice_tests device_choice_test.cpp)
target_link_libraries(device_choice_tests PRIVATE brood_devices GTest::gtest_main)
gtest_discover_tests(device_choice_tests)
