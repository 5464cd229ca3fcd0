add_histo_component(HistoTransforms
  BufferizableOpInterfaceImpl.cpp
  Generalize.cpp
  ResultsToArguments.cpp
  USES HistoIR
  MLIR MLIRAnalysis MLIRArithDialect MLIRBufferizationDialect MLIRFuncDialect
       MLIRMemRefDialect MLIRPass MLIRTensorDialect)
