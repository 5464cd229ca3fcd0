# Enables CUDA C++, which only the benchmark, tests and examples are written in.

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  histo_skip("histo-bench, and the tests and examples in CUDA" "nvcc")
  return()
endif()

# Machine code for Hopper, and PTX for every other chip.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90 CACHE STRING "Chips for CUDA C++")
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
