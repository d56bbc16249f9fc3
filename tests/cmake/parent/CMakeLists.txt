# A project that fetches brood. -DORIGIN="SOURCE_DIR;..." or "GIT_REPOSITORY;...;GIT_TAG;..." says from where.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
enable_testing()

file(TOUCH ${PROJECT_BINARY_DIR}/own.cpp)

include(FetchContent)
FetchContent_Declare(brood ${ORIGIN})
FetchContent_MakeAvailable(brood)

add_library(own OBJECT ${PROJECT_BINARY_DIR}/own.cpp)
add_executable(search ${brood_SOURCE_DIR}/examples/search/search.cpp)
target_link_libraries(search PRIVATE brood::brood)
