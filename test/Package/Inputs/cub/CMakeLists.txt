cmake_minimum_required(VERSION 3.24)
project(cub-user LANGUAGES CXX CUDA)

find_package(Histo REQUIRED)
add_executable(cub-user main.cu)
target_link_libraries(cub-user PRIVATE Histo::Histo)
