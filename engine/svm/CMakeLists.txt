add_library(brood_svm STATIC backend.cpp checks.cpp cpu_backend.cpp model.cpp solution.cpp solver.cpp task_pool.cpp)
target_link_libraries(brood_svm PUBLIC brood_kernels PRIVATE brood_kernels_svm brood_machine)
