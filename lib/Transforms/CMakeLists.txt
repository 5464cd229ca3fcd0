add_histo_component(HistoTransforms EXPORTED
  Arrays.cpp
  BufferizableOpInterfaceImpl.cpp
  Generalize.cpp
  GenericBuilder.cpp
  ResultsToArguments.cpp
  Fusion/Fuse.cpp
  Fusion/Producers.cpp
  Fusion/Siblings.cpp
  Fusion/Views.cpp
  Linalg/Decompose.cpp
  Linalg/Elementwise.cpp
  Tiling/LoopSpace.cpp
  Tiling/PartialReductions.cpp
  Tiling/TilingInterfaceImpl.cpp
  USES HistoIR
  MLIR MLIRAffineDialect MLIRArithUtils MLIRBufferizationTransforms
       MLIRFuncDialect MLIRLinalgDialect MLIRLinalgTransforms
       MLIRMemRefDialect MLIRMemRefTransforms
       MLIRMemRefUtils MLIRPass MLIRTensorDialect MLIRTilingInterface
       MLIRTransformUtils)
