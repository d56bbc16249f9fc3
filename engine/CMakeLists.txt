add_subdirectory(program)
add_subdirectory(profiling)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(inference)
add_subdirectory(onnx)
add_subdirectory(svm)
add_subdirectory(table)

set(ZLIB_USE_STATIC_LIBS ${BROOD_PORTABLE})
find_package(ZLIB REQUIRED GLOBAL)

# Links no back end, so that tests can bring their own.
add_library(brood_engine STATIC
  checkpoint.cpp files.cpp hash.cpp initialisation.cpp locked_file.cpp model_file.cpp network.cpp recipe.cpp
  tensor_file.cpp trainer.cpp utf8.cpp wording.cpp)
target_link_libraries(brood_engine PUBLIC brood_program brood_svm PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_subdirectory(data)

add_library(brood_devices STATIC device_choice.cpp)
target_link_libraries(brood_devices PUBLIC brood_engine brood_backend_cpu brood_backend_cuda)
