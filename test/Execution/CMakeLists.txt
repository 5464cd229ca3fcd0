# No tier sorts a payload, so the tile sort gets a kernel of its own.
add_executable(histo-emit-tile-sort EmitTileSort.cpp)
histo_compile_inside(histo-emit-tile-sort)
target_link_libraries(histo-emit-tile-sort PRIVATE HistoPipelines)
add_custom_command(OUTPUT TileSortKernel.inc
  COMMAND histo-emit-tile-sort TileSortKernel.inc
  DEPENDS histo-emit-tile-sort)

# The tests also run where the source tree is not.
set(examples "")
foreach(name IN ITEMS density equalize magnitudes)
  set(path ${PROJECT_SOURCE_DIR}/examples/${name}.mlir)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND examples "{\"${name}\", R\"mlir(${text})mlir\"},\n")
endforeach()
file(CONFIGURE OUTPUT Examples.inc CONTENT "@examples@" @ONLY)

add_executable(histo-execution-tests
  BatchTest.cpp
  BoolsTest.cpp
  CacheTest.cpp
  CAPITest.cpp
  ChannelsTest.cpp
  ColumnsTest.cpp
  DescriptorTest.cpp
  DeterministicTest.cpp
  DifferentialTest.cpp
  DispatchTest.cpp
  FailuresTest.cpp
  FaultsTest.cpp
  GenericOpsTest.cpp
  FormsTest.cpp
  FunctionsTest.cpp
  Harness.cpp
  Inputs.cpp
  KnownCasesTest.cpp
  Main.cpp
  LongSumsTest.cpp
  ManyBinsTest.cpp
  MarksTest.cpp
  NamedOp.cpp
  OutliersTest.cpp
  PlansTest.cpp
  Quantile.cpp
  QuantileTest.cpp
  RaiseTest.cpp
  RangeTest.cpp
  RowDimsTest.cpp
  Reference.cpp
  RequestTest.cpp
  RulesTest.cpp
  Samples.cpp
  ScanTest.cpp
  SegmentTest.cpp
  SharingTest.cpp
  SimulatorTest.cpp
  SortByBinTest.cpp
  ThreadsTest.cpp
  Tiers.cpp
  TiersTest.cpp
  TileSortTest.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/TileSortKernel.inc
  WeightsTest.cpp
  WholeOpTest.cpp
  WindowTest.cpp)
target_include_directories(histo-execution-tests PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS HISTO_SIMULATOR="$<TARGET_FILE:HistoSimulator>")
# The reference rounds after each step, as the rules do.
target_compile_options(histo-execution-tests PRIVATE -ffp-contract=off)
target_link_libraries(histo-execution-tests
  PRIVATE Histo HistoSupport GTest::gtest)
histo_pack_only(histo-execution-tests)
