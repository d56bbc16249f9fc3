# LIBSVM is the SVM solver's peer and the oracle of its tests. brood itself never links it.
find_library(BROOD_LIBSVM NAMES libsvm.a svm REQUIRED)
find_package(CLI11 REQUIRED)

add_library(brood_svm_peer STATIC libsvm.cpp sets.cpp)
target_link_libraries(brood_svm_peer PUBLIC brood_engine PRIVATE ${BROOD_LIBSVM})

add_executable(brood_svm_bench main.cpp measurements.cpp)
target_link_libraries(brood_svm_bench PRIVATE brood_svm_peer brood_table brood_devices CLI11::CLI11)
target_compile_options(brood_svm_bench PRIVATE ${BROOD_RUNS_ONCE})
