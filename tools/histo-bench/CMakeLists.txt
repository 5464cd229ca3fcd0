add_executable(histo-bench
  Atomic.cu
  CallCost.cu
  Combinations.cpp
  Cub.cu
  CubFused.cu
  DeviceHistogram.cu
  HistoCall.cpp
  Input.cu
  Measure.cpp
  OrderPeers.cu
  OrderRunner.cpp
  OrderSuites.cpp
  QuantilePeers.cu
  Read.cu
  Reference.cu
  Report.cpp
  Rival.cu
  RunCase.cpp
  Shapes.cpp
  Source.cpp
  Suites.cpp
  Tune.cpp
  histo-bench.cpp)
target_compile_options(histo-bench PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
set_source_files_properties(OrderPeers.cu PROPERTIES COMPILE_OPTIONS --extended-lambda)
set_source_files_properties(QuantilePeers.cu PROPERTIES
  COMPILE_OPTIONS "--extended-lambda;--fmad=false")
set_source_files_properties(Atomic.cu Reference.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
target_link_libraries(histo-bench PRIVATE Histo HistoSupport CUDA::cudart_static)

# More peers, from the wheels of their makers.
set(HISTO_PEERS "" CACHE PATH "Where pip has put the peers of histo-bench")
function(add_peer name source)
  add_library(HistoBench${name} OBJECT ${source})
  target_compile_options(HistoBench${name} PRIVATE --expt-relaxed-constexpr --extended-lambda)
  target_link_libraries(histo-bench PRIVATE HistoBench${name})
  target_compile_definitions(histo-bench PRIVATE HISTO_HAS_${name})
  # nvcc finds its own CUB before any system directory.
  target_include_directories(HistoBench${name} PRIVATE ${ARGN})
endfunction()
if(HISTO_PEERS)
  add_peer(NEWEST_CUB Cub.cu ${HISTO_PEERS}/nvidia/cu13/include/cccl)
  target_compile_definitions(HistoBenchNEWEST_CUB PRIVATE
    HISTO_PREPARE_CUB=prepareNewestCub)
  add_peer(RAFT Raft.cu ${HISTO_PEERS}/libraft/include
    ${HISTO_PEERS}/libraft/include/rapids ${HISTO_PEERS}/librmm/include
    ${HISTO_PEERS}/rapids_logger/include)
  # CMake 3.25 does not know this dialect.
  set_source_files_properties(Raft.cu PROPERTIES COMPILE_OPTIONS -std=c++20)
endif()

histo_pack_only(histo-bench)
