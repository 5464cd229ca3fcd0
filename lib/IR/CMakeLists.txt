add_histo_component(HistoIR EXPORTED
  Canonicalization.cpp
  Chips.cpp
  Combiners.cpp
  EvenBinning.cpp
  GenericOp.cpp
  HistoDialect.cpp
  HistoOps.cpp
  LoweredOps.cpp
  NamedOps.cpp
  Portability.cpp
  Source.cpp
  Variant.cpp
  MLIR MLIRArithDialect MLIRDestinationStyleOpInterface MLIRFunctionInterfaces
       MLIRInferTypeOpInterface MLIRIR MLIRMathDialect MLIRMemRefDialect
       MLIRSCFDialect MLIRSideEffectInterfaces MLIRTensorDialect
       MLIRTransformUtils)
