add_executable(brood_dump_training dump_training.cpp)
target_link_libraries(brood_dump_training PRIVATE brood_devices)

# These use the python3 on the path when they run, and show as skipped if it lacks a package.
function(add_python_test name file)
  add_test(NAME ${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pytest_or_skip ${CMAKE_CURRENT_SOURCE_DIR}/${file}
      --binaries=${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(NOT BROOD_PORTABLE)
  add_python_test(pytorch.cross_check test_cross_check.py)
  add_python_test(pytorch.peer test_peer.py)
  add_python_test(gpu_check.isolation test_gpu_check.py)
endif()

if(NOT BROOD_PORTABLE)
  add_executable(brood_dump_images dump_images.cpp)
  target_link_libraries(brood_dump_images PRIVATE brood_engine)
  target_compile_options(brood_dump_images PRIVATE -O0)
  add_python_test(pillow.images test_images.py)
  add_python_test(numpy.arrays test_arrays.py)
  add_python_test(svm.exports test_svm_models.py)
endif()
