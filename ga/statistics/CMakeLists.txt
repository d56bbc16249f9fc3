find_package(Boost 1.74 CONFIG REQUIRED)
target_sources(brood_ga PRIVATE distributions.cpp ranks.cpp significance.cpp summary.cpp)
target_include_directories(brood_ga SYSTEM PRIVATE $<BUILD_INTERFACE:${Boost_INCLUDE_DIRS}>)
set_source_files_properties(distributions.cpp TARGET_DIRECTORY brood_ga PROPERTIES COMPILE_OPTIONS ${BROOD_RUNS_ONCE})
