cmake_minimum_required(VERSION 3.25)
project(brood_example LANGUAGES CXX)

find_package(brood 0.1 REQUIRED)

add_executable(search search.cpp)
target_link_libraries(search PRIVATE brood::brood)
