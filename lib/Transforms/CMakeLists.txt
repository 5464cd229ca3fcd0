add_histo_component(HistoTransforms EXPORTED
  Arrays.cpp
  BufferizableOpInterfaceImpl.cpp
  Decompose.cpp
  ElementwiseToLinalg.cpp
  Fuse.cpp
  FuseLinalg.cpp
  FuseProducers.cpp
  FuseSiblings.cpp
  FuseViews.cpp
  Generalize.cpp
  GenericBuilder.cpp
  ImportScalars.cpp
  ImportStableHLO.cpp
  Isolate.cpp
  LoopNest.cpp
  Raise.cpp
  RaiseLoops.cpp
  RaiseOneHot.cpp
  RaiseScatters.cpp
  ResultsToArguments.cpp
  ShapeInterfaceImpl.cpp
  TakeReductions.cpp
  TilingInterfaceImpl.cpp
  USES HistoIR
  MLIR MLIRAffineDialect MLIRAnalysis MLIRArithUtils MLIRBufferizationDialect
       MLIRFuncDialect MLIRLinalgDialect MLIRLinalgTransforms
       MLIRMemRefDialect MLIRMemRefTransforms
       MLIRMemRefUtils MLIRPass MLIRTensorDialect MLIRTilingInterface
       MLIRTransformUtils MLIRValueBoundsOpInterface)
