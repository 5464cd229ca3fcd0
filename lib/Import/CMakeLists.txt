add_histo_component(HistoImport EXPORTED
  CheckInput.cpp
  LoopNest.cpp
  Raise.cpp
  RaiseLoops.cpp
  RaiseOneHot.cpp
  RaiseScatters.cpp
  Scalars.cpp
  StableHLO.cpp
  TakeReductions.cpp
  USES HistoTransforms
  MLIR MLIRAnalysis MLIRValueBoundsOpInterface)
