add_histo_component(HistoPlanning EXPORTED
  Buffer.cpp
  Configure.cpp
  Layout.cpp
  Planner.cpp
  SelectFields.cpp
  Size.cpp
  Variant.cpp
  Verify.cpp
  Workload.cpp
  Parts/Counters.cpp
  Parts/EdgeTables.cpp
  Parts/Selection.cpp
  Policy/ByShape.cpp
  Policy/ManyBins.cpp
  Policy/Mappings.cpp
  Policy/SelectTier.cpp
  Tiers/Common/TierModel.cpp
  Tiers/Table.cpp
  USES HistoIR
  MLIR MLIRAsmParser MLIRMathDialect MLIRMemRefDialect MLIRPass MLIRTensorDialect)

# The built-in tuning is a file like any other, in a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS h100.tuning)
file(READ h100.tuning tuning)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/histo/BuiltInTuning.inc
  CONTENT "R\"(@tuning@)\"\n" @ONLY)
