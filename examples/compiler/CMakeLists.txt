cmake_minimum_required(VERSION 3.24)
project(compiler-example LANGUAGES C CXX)

find_package(Histo REQUIRED COMPONENTS MLIR)
find_package(MLIR REQUIRED CONFIG)

add_executable(compiler-example main.cpp)
target_link_libraries(compiler-example PRIVATE Histo::Pipelines)

# MLIR's C API is in archives of its own. Only their objects are wanted here, as the
# rest of MLIR is in the shared library.
add_executable(binding-example binding.c)
target_link_libraries(binding-example PRIVATE $<TARGET_FILE:MLIRCAPIIR> Histo::Pipelines)

find_package(CUDAToolkit 12.8 QUIET)
if(CUDAToolkit_FOUND)
  add_custom_command(OUTPUT digits.o
    COMMAND compiler-example ${CMAKE_CURRENT_SOURCE_DIR}/digits.mlir digits.o > digits.txt
    DEPENDS compiler-example digits.mlir)
  add_executable(compiler-example-runner runner.cpp wrappers.cpp digits.o)
  target_link_libraries(compiler-example-runner
    PRIVATE Histo::Runtime CUDA::cudart_static)
endif()
