add_histo_component(HistoPlanning
  Configure.cpp
  Planner.cpp
  SelectCache.cpp
  SelectTier.cpp
  SelectTiling.cpp
  Workload.cpp
  USES HistoIR
  MLIR MLIRArithDialect MLIRMathDialect MLIRMemRefDialect MLIRPass
       MLIRSCFDialect MLIRTensorDialect)
