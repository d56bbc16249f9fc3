add_executable(report_tests parts_test.cpp)
target_link_libraries(report_tests PRIVATE brood_report GTest::gtest_main)
target_compile_options(report_tests PRIVATE -O0)
gtest_discover_tests(report_tests DISCOVERY_MODE PRE_TEST)

if(NOT BROOD_PORTABLE)
  add_python_test(chromium.report test_report.py numpy PIL playwright)
endif()
