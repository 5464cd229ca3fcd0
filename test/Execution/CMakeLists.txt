add_executable(histo-execution-tests
  BatchTest.cpp
  BoolsTest.cpp
  CacheTest.cpp
  CAPITest.cpp
  ChannelsTest.cpp
  DescriptorTest.cpp
  DeterministicTest.cpp
  DifferentialTest.cpp
  DispatchTest.cpp
  FailuresTest.cpp
  FaultsTest.cpp
  FormsTest.cpp
  Harness.cpp
  Inputs.cpp
  KnownCasesTest.cpp
  Main.cpp
  ManyBinsTest.cpp
  NamedOp.cpp
  OutliersTest.cpp
  PlansTest.cpp
  RaiseTest.cpp
  RangeTest.cpp
  Reference.cpp
  RulesTest.cpp
  Samples.cpp
  SimulatorTest.cpp
  ThreadsTest.cpp
  TiersTest.cpp
  WeightsTest.cpp
  WholeOpTest.cpp)
target_include_directories(histo-execution-tests PRIVATE ..)
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS HISTO_SIMULATOR="$<TARGET_FILE:HistoSimulator>")
# The reference rounds after each step, as the rules do.
target_compile_options(histo-execution-tests PRIVATE -ffp-contract=off)
target_link_libraries(histo-execution-tests
  PRIVATE Histo HistoSupport GTest::gtest)
histo_pack_only(histo-execution-tests)
