add_histo_component(HistoConversion EXPORTED
  Common/Binner.cpp
  Common/EdgeMaps.cpp
  Common/Edges.cpp
  Common/Emitter.cpp
  Common/EvenBins.cpp
  Common/FlatView.cpp
  Common/Guards.cpp
  Common/IndexSpace.cpp
  Common/Input.cpp
  Common/LoadBoolsAsBytes.cpp
  Common/Logarithms.cpp
  Common/Operands.cpp
  Common/Quantiles.cpp
  CPU/Counters.cpp
  CPU/CountingSort.cpp
  CPU/EdgeSearch.cpp
  CPU/Guards.cpp
  CPU/HistoToCPU.cpp
  CPU/HostLibraries.cpp
  CPU/LongEntries.cpp
  CPU/Loops.cpp
  CPU/MultiSelect.cpp
  CPU/Quantile.cpp
  CPU/Rows.cpp
  CPU/Schedule.cpp
  CPU/SortByBin.cpp
  CPU/Threads.cpp
  CPU/Workers.cpp
  FixedPoint/Bands.cpp
  FixedPoint/HistoToFixedPoint.cpp
  GPU/Binner/EdgeTable.cpp
  GPU/Binner/KernelBinner.cpp
  GPU/Combiner/Merging.cpp
  GPU/Combiner/SharedCounters.cpp
  GPU/Combiner/SlotCache.cpp
  GPU/Combiner/TileSort.cpp
  GPU/Combiner/Totals.cpp
  GPU/Device/Buffers.cpp
  GPU/Device/KernelModule.cpp
  GPU/Device/Scan.cpp
  GPU/Device/ThreadBlock.cpp
  GPU/Host/CountWithoutSorting.cpp
  GPU/Host/Dispatcher.cpp
  GPU/Host/DropAddressSpaces.cpp
  GPU/Host/HistoToGPU.cpp
  GPU/Host/MarkFaults.cpp
  GPU/Host/MarkKernels.cpp
  GPU/Host/OrderLaunches.cpp
  GPU/Host/Placement.cpp
  GPU/Host/Temporaries.cpp
  GPU/Offload/Linalg.cpp
  GPU/Offload/Offload.cpp
  GPU/Offload/ParallelLoops.cpp
  GPU/Offload/Scalars.cpp
  GPU/Reader/Loader.cpp
  GPU/Reader/Reader.cpp
  GPU/Reader/ThreadGroup.cpp
  GPU/Tiers/Cached.cpp
  GPU/Tiers/Common/GlobalCounters.cpp
  GPU/Tiers/Common/HostValues.cpp
  GPU/Tiers/Common/Kernel.cpp
  GPU/Tiers/Common/Launcher.cpp
  GPU/Tiers/Common/MovingWindow.cpp
  GPU/Tiers/Common/SideJobs.cpp
  GPU/Tiers/Exchange.cpp
  GPU/Tiers/Global.cpp
  GPU/Tiers/OnChip.cpp
  GPU/Tiers/Packed.cpp
  GPU/Tiers/Partitioned.cpp
  GPU/Tiers/Rows/Atomics.cpp
  GPU/Tiers/Rows/Gather.cpp
  GPU/Tiers/Scan/Scan.cpp
  GPU/Tiers/Select/BinSelect.cpp
  GPU/Tiers/Select/Bracket.cpp
  GPU/Tiers/Select/CellCount.cpp
  GPU/Tiers/Select/CellMap.cpp
  GPU/Tiers/Select/CellSelect.cpp
  GPU/Tiers/Select/GridSelect.cpp
  GPU/Tiers/Select/Network.cpp
  GPU/Tiers/Select/RadixSelect.cpp
  GPU/Tiers/Select/Select.cpp
  GPU/Tiers/Select/Selection.cpp
  GPU/Tiers/Select/SortSelect.cpp
  GPU/Tiers/Select/SortingNetwork.cpp
  GPU/Tiers/Sliced.cpp
  GPU/Tiers/Sort/FindBins.cpp
  GPU/Tiers/Sort/RadixSort.cpp
  GPU/Tiers/Sort/Scatter.cpp
  GPU/Tiers/Sort/SortByBin.cpp
  GPU/Tiers/Values.cpp
  NVVM/EmbedPTX.cpp
  NVVM/HistoToNVVM.cpp
  NVVM/KernelOps.cpp
  NVVM/Libdevice.cpp
  NVVM/TranslateToPTX.cpp
  Runtime/HistoToRuntime.cpp
  USES HistoPlanning HistoTransforms
  MLIR MLIRArithToLLVM MLIRArithTransforms MLIRControlFlowToLLVM MLIRGPUTransforms
       MLIRGPUToNVVMTransforms MLIRLinalgDialect MLIRMathToLLVM
       MLIRMemRefToLLVM MLIRMemRefUtils MLIRNVVMDialect
       MLIRSCFToControlFlow MLIRUBToLLVM MLIRVectorToLLVM
       MLIRExecutionEngineUtils MLIRTargetLLVMIRExport MLIRAffineToStandard
       MLIRBufferizationTransforms MLIRLinalgTransforms MLIRMathToLibm
       MLIRMathTransforms MLIRMemRefTransforms MLIRSCFTransforms)

# The CUDA toolkit has it, and so does the wheel nvidia-nvvm.
find_file(HISTO_LIBDEVICE libdevice.10.bc DOC "NVIDIA's math library, as bitcode"
  PATHS ENV CUDA_HOME /usr/local/cuda
  PATH_SUFFIXES nvvm/libdevice nvidia/cu13/nvvm/libdevice)
set(libdevice ${HISTO_LIBDEVICE})
if(NOT libdevice)
  histo_skip("math functions on a GPU" "libdevice")
  set(libdevice ${CMAKE_CURRENT_BINARY_DIR}/Empty.bc)
  file(TOUCH ${libdevice})
endif()
set_source_files_properties(NVVM/Libdevice.cpp PROPERTIES
  COMPILE_DEFINITIONS HISTO_LIBDEVICE="${libdevice}" SKIP_PRECOMPILE_HEADERS ON)
