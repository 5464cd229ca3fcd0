cmake_minimum_required(VERSION 3.24)
project(compiler-example LANGUAGES C CXX)

find_package(Histo REQUIRED COMPONENTS MLIR)

add_executable(compiler-example main.cpp)
target_link_libraries(compiler-example
  PRIVATE Histo::Pipelines Histo::Runtime MLIRExecutionEngine)
