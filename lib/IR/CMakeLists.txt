add_histo_component(HistoIR EXPORTED
  BinningOps.cpp
  Canonicalization.cpp
  Chips.cpp
  Combiners.cpp
  EvenBinning.cpp
  GenericOp.cpp
  HistoAttrs.cpp
  HistoDialect.cpp
  HistoOps.cpp
  LoweredOps.cpp
  NamedOps.cpp
  OrderOps.cpp
  Portability.cpp
  Source.cpp
  StructuredOp.cpp
  Verification.cpp
  Versions.cpp
  MLIR MLIRArithDialect MLIRControlFlowDialect
       MLIRDestinationStyleOpInterface MLIRFunctionInterfaces
       MLIRInferTypeOpInterface MLIRIR MLIRMathDialect MLIRMemRefDialect
       MLIRSCFDialect MLIRSideEffectInterfaces MLIRTensorDialect
       MLIRTransformUtils)
