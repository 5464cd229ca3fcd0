add_histo_component(HistoTransforms EXPORTED
  Arrays.cpp
  BufferizableOpInterfaceImpl.cpp
  ElementwiseToLinalg.cpp
  Fuse.cpp
  FuseProducers.cpp
  FuseSiblings.cpp
  Generalize.cpp
  GenericBuilder.cpp
  LoopNest.cpp
  Raise.cpp
  RaiseLoops.cpp
  RaiseScatters.cpp
  ResultsToArguments.cpp
  ShapeInterfaceImpl.cpp
  TilingInterfaceImpl.cpp
  USES HistoIR
  MLIR MLIRAffineDialect MLIRAnalysis MLIRArithUtils MLIRBufferizationDialect
       MLIRFuncDialect MLIRLinalgDialect MLIRLinalgTransforms
       MLIRMemRefDialect MLIRMemRefTransforms
       MLIRMemRefUtils MLIRPass MLIRTensorDialect MLIRTilingInterface
       MLIRTransformUtils MLIRValueBoundsOpInterface)
