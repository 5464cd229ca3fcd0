cmake_minimum_required(VERSION 3.24)
project(cuda-example LANGUAGES CXX CUDA)

find_package(Histo REQUIRED)
histo_add_library(levels levels.mlir CHIPS sm_75 sm_80 sm_90)

add_executable(cuda-example main.cu)
target_link_libraries(cuda-example PRIVATE levels)
