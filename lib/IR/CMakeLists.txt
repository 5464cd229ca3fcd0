add_histo_component(HistoIR
  Chips.cpp
  EvenBinning.cpp
  GenericOp.cpp
  HistoDialect.cpp
  HistoOps.cpp
  LoweredOps.cpp
  Variant.cpp
  MLIR MLIRDestinationStyleOpInterface MLIRFunctionInterfaces
       MLIRInferTypeOpInterface MLIRIR MLIRSideEffectInterfaces
       MLIRTransformUtils)
