add_histo_component(HistoPlanning
  Configure.cpp
  Layout.cpp
  Mappings.cpp
  Planner.cpp
  SelectCache.cpp
  SelectTier.cpp
  SelectTiling.cpp
  Verify.cpp
  Workload.cpp
  USES HistoIR
  MLIR MLIRMemRefDialect MLIRPass MLIRTensorDialect)
