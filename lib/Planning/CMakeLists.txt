add_histo_component(HistoPlanning
  Configure.cpp
  Layout.cpp
  Planner.cpp
  SelectCache.cpp
  SelectTier.cpp
  SelectTiling.cpp
  Support.cpp
  Workload.cpp
  USES HistoIR
  MLIR MLIRArithDialect MLIRMathDialect MLIRMemRefDialect MLIRPass
       MLIRSCFDialect MLIRTensorDialect)
