add_library(brood_inference STATIC classifier.cpp folded_network.cpp latency.cpp)
target_link_libraries(brood_inference PUBLIC brood_engine PRIVATE brood_backend_cpu)
