function(add_layer_test name root)
  add_test(NAME Layers.${name} COMMAND ${CMAKE_COMMAND} -DROOT=${root} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
endfunction()

add_layer_test(DependOneWay ${PROJECT_SOURCE_DIR})

set(tangled ${CMAKE_CURRENT_BINARY_DIR}/tangled)
file(WRITE ${tangled}/engine/a.cpp "#include \"ga/b.h\"\n")
file(WRITE ${tangled}/ga/genetic/b.h "#include \"ga/svm/space.h\"\n")
file(WRITE ${tangled}/kernels/c.h "#include <cuda_fp16.h>\n")
add_layer_test(ATangleIsCaught ${tangled})
set_tests_properties(Layers.ATangleIsCaught PROPERTIES
  PASS_REGULAR_EXPRESSION "engine/a.cpp reaches out.*ga/genetic/b.h reaches out.*kernels/c.h is public")

if(BROOD_INSTALL AND NOT BROOD_PORTABLE)
  add_executable(search_example ${PROJECT_SOURCE_DIR}/examples/search/search.cpp)
  target_link_libraries(search_example PRIVATE brood::brood)
  # A program that is not built with the sanitizers cannot load a library that is.
  if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
    add_python_test(cmake.install test_install.py numpy PIL)
  endif()
endif()
