add_histo_component(HistoTransforms
  BufferizableOpInterfaceImpl.cpp
  Fuse.cpp
  FuseProducers.cpp
  FuseSiblings.cpp
  Generalize.cpp
  ResultsToArguments.cpp
  USES HistoIR
  MLIR MLIRAnalysis MLIRArithUtils MLIRBufferizationDialect MLIRFuncDialect
       MLIRLinalgDialect MLIRMemRefDialect MLIRMemRefTransforms MLIRPass
       MLIRTensorDialect MLIRTransformUtils)
