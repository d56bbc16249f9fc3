set(Protobuf_USE_STATIC_LIBS ${BROOD_PORTABLE})
find_package(Protobuf REQUIRED GLOBAL)
find_file(BROOD_ONNX_PROTO onnx/onnx.proto REQUIRED)

# ONNX's own definitions, compiled in: the packaged libonnx_proto is a shared library only.
protobuf_generate_cpp(generated_source generated_header ${BROOD_ONNX_PROTO})
add_library(brood_onnx_messages OBJECT ${generated_source})
target_link_libraries(brood_onnx_messages PRIVATE protobuf::libprotobuf-lite)
target_compile_options(brood_onnx_messages PRIVATE -w)
set_target_properties(brood_onnx_messages PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(brood_onnx STATIC network_export.cpp onnx_graph.cpp table_model_export.cpp
  $<TARGET_OBJECTS:brood_onnx_messages>)
add_dependencies(brood_onnx brood_onnx_messages)
target_include_directories(brood_onnx SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(brood_onnx PUBLIC brood_inference brood_table PRIVATE protobuf::libprotobuf-lite)

# In a namespace of its own, so that a program can link both brood and ONNX.
set_source_files_properties(onnx_graph.cpp ${generated_source} PROPERTIES
  COMPILE_DEFINITIONS onnx=brood_onnx COMPILE_OPTIONS ${BROOD_RUNS_ONCE})
