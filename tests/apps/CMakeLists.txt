# Runs the `brood` that lies beside it, on the device named by BROOD_TEST_DEVICE.
add_executable(command_tests command_test.cpp process.cpp)
target_link_libraries(command_tests PRIVATE brood_ga GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_options(command_tests PRIVATE -O0)
add_dependencies(command_tests brood)
gtest_discover_tests(command_tests DISCOVERY_MODE PRE_TEST)

if(NOT BROOD_PORTABLE)
  target_sources(command_tests PRIVATE image_commands_test.cpp)
endif()

add_executable(svm_command_tests svm_command_test.cpp process.cpp)
target_link_libraries(svm_command_tests PRIVATE brood_ga brood_svm_peer GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_options(svm_command_tests PRIVATE -O0)
add_dependencies(svm_command_tests brood)
gtest_discover_tests(svm_command_tests DISCOVERY_MODE PRE_TEST)

add_python_test(commands.help test_help.py)
add_python_test(commands.standard_input test_standard_input.py)
add_python_test(commands.manual test_manual.py)
add_python_test(commands.compare test_compare.py)
add_python_test(commands.interruptions test_interruptions.py)
