add_library(brood_fuzz_targets STATIC
  data_set_targets.cpp model_targets.cpp picture_targets.cpp target.cpp text_targets.cpp)
target_link_libraries(brood_fuzz_targets PUBLIC brood_ga PRIVATE brood_pictures JPEG::JPEG ZLIB::ZLIB)
target_compile_options(brood_fuzz_targets PRIVATE -O0)

add_executable(mutation_tests mutation_test.cpp)
target_link_libraries(mutation_tests PRIVATE brood_fuzz_targets GTest::gtest_main)
target_compile_options(mutation_tests PRIVATE -O0)
gtest_discover_tests(mutation_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# Compiled in every build, so that it is always checked.
add_library(brood_fuzz_entry OBJECT libfuzzer.cpp)
target_link_libraries(brood_fuzz_entry PUBLIC brood_fuzz_targets)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  # Coverage in the kernels would only slow the tests.
  foreach(parser brood_engine brood_ga brood_inference brood_pictures brood_program brood_table)
    target_compile_options(${parser} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(brood_fuzz)
  target_link_libraries(brood_fuzz PRIVATE brood_fuzz_entry -fsanitize=fuzzer)
endif()
