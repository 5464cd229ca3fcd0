include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  histo_skip("histo-bench" "nvcc")
  return()
endif()

# Machine code for Hopper, and PTX for every other chip.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90 CACHE STRING "Chips for histo-bench")
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

add_executable(histo-bench
  Cub.cu
  CubFused.cu
  HistoCall.cpp
  Input.cu
  Measure.cpp
  Read.cu
  Reference.cu
  Report.cpp
  Shapes.cpp
  Source.cpp
  Suites.cpp
  Tune.cpp
  histo-bench.cpp)
target_compile_options(histo-bench PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
set_source_files_properties(Reference.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
target_link_libraries(histo-bench PRIVATE Histo HistoSupport CUDA::cudart_static)
