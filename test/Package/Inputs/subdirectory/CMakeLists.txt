cmake_minimum_required(VERSION 3.24)
project(host LANGUAGES C CXX)

add_subdirectory(${HISTO} histo)
add_subdirectory(${HISTO}/examples/c c)
add_subdirectory(${HISTO}/examples/compiler compiler)
histo_add_library(bytes ${HISTO}/examples/bytes.mlir CHIPS sm_90)

add_executable(load-dialect main.cpp)
target_link_libraries(load-dialect PRIVATE Histo::IR)
