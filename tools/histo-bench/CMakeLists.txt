add_executable(histo-bench
  CallCost.cu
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
histo_pack_only(histo-bench)
