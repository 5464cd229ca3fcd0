add_histo_component(HistoPlanning EXPORTED
  Configure.cpp
  CostModel.cpp
  Layout.cpp
  ManyBins.cpp
  Mappings.cpp
  Planner.cpp
  SelectCache.cpp
  SelectTier.cpp
  SelectTiling.cpp
  Verify.cpp
  Workload.cpp
  USES HistoIR
  MLIR MLIRAsmParser MLIRMathDialect MLIRMemRefDialect MLIRPass MLIRTensorDialect)

# The built-in tuning is a file like any other, in a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS h100.tuning)
file(READ h100.tuning tuning)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/histo/BuiltInTuning.inc
  CONTENT "R\"(@tuning@)\"\n" @ONLY)
