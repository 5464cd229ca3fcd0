add_histo_component(HistoImport EXPORTED
  CheckInput.cpp
  Histogram.cpp
  Intervals.cpp
  LoopNest.cpp
  Raise.cpp
  RaiseGradients.cpp
  RaiseLoops.cpp
  RaiseOneHot.cpp
  RaiseQuantiles.cpp
  RaiseScans.cpp
  RaiseScatters.cpp
  RaiseSearches.cpp
  RaiseSorts.cpp
  Scatter.cpp
  Search.cpp
  TakeReductions.cpp
  StableHLO/Gathers.cpp
  StableHLO/Helpers.cpp
  StableHLO/Import.cpp
  StableHLO/Reading.cpp
  StableHLO/Reduce.cpp
  StableHLO/Scalars.cpp
  StableHLO/Writing.cpp
  USES HistoTransforms
  MLIR MLIRAnalysis MLIRValueBoundsOpInterface)
