add_histo_component(HistoConversion EXPORTED
  Common/Binner.cpp
  Common/Edges.cpp
  Common/Emitter.cpp
  Common/EvenBins.cpp
  Common/FlatView.cpp
  Common/IndexSpace.cpp
  Common/LoadBoolsAsBytes.cpp
  CPU/CheckAllocations.cpp
  CPU/Counters.cpp
  CPU/EdgeSearch.cpp
  CPU/HistoToCPU.cpp
  CPU/Loops.cpp
  CPU/Poller.cpp
  CPU/Schedule.cpp
  CPU/Threads.cpp
  FixedPoint/Bands.cpp
  FixedPoint/Format.cpp
  FixedPoint/HistoToFixedPoint.cpp
  GPU/BlockHistogram.cpp
  GPU/CachedTier.cpp
  GPU/CheckHost.cpp
  GPU/Dispatcher.cpp
  GPU/EdgeTable.cpp
  GPU/FaultMarks.cpp
  GPU/GlobalCounters.cpp
  GPU/GlobalTier.cpp
  GPU/HistoToGPU.cpp
  GPU/Histogram.cpp
  GPU/Input.cpp
  GPU/Kernel.cpp
  GPU/KernelModule.cpp
  GPU/KeySpace.cpp
  GPU/Merging.cpp
  GPU/PackedTier.cpp
  GPU/Partition.cpp
  GPU/PartitionedTier.cpp
  GPU/Reader.cpp
  GPU/RegisterTier.cpp
  GPU/Sampling.cpp
  GPU/Scan.cpp
  GPU/SharedCounters.cpp
  GPU/SharedTier.cpp
  GPU/SlicedTier.cpp
  GPU/Team.cpp
  GPU/Temporaries.cpp
  GPU/Totals.cpp
  GPU/ValuesTier.cpp
  NVVM/EmbedPTX.cpp
  NVVM/HistoToNVVM.cpp
  NVVM/KernelOps.cpp
  NVVM/TranslateToPTX.cpp
  Runtime/HistoToRuntime.cpp
  USES HistoIR HistoPlanning
  MLIR MLIRArithToLLVM MLIRArithTransforms MLIRControlFlowToLLVM MLIRGPUDialect
       MLIRGPUToNVVMTransforms MLIRLinalgDialect MLIRMathToLLVM
       MLIRMemRefToLLVM MLIRMemRefUtils MLIRNVVMDialect
       MLIRSCFToControlFlow MLIRUBToLLVM MLIRVectorToLLVM
       MLIRExecutionEngineUtils MLIRTargetLLVMIRExport)
target_include_directories(HistoConversion PRIVATE .)
