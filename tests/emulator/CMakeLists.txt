find_package(Boost CONFIG REQUIRED COMPONENTS context)

# The CUDA back end's own sources, with the emulator's simt.h, runtime and stand-ins for the libraries.
set_source_files_properties(${BROOD_CUDA_KERNELS} PROPERTIES LANGUAGE CXX)
add_library(brood_emulator STATIC ${BROOD_CUDA_KERNELS} libraries.cpp machine.cpp runtime.cpp)
target_include_directories(brood_emulator PUBLIC .)
target_compile_options(brood_emulator PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(brood_emulator PUBLIC brood_kernels_cuda_host brood_cuda_executor brood_reference Boost::context)

add_executable(brood_emulator_tests cards_test.cpp emulated_device.cpp)
target_compile_options(brood_emulator_tests PRIVATE -O0)  # GoogleTest's macros are slow to optimise
target_link_libraries(brood_emulator_tests PRIVATE brood_conformance brood_emulator)
gtest_discover_tests(brood_emulator_tests TEST_PREFIX emulator. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
