add_executable(histo-execution-tests
  FormsTest.cpp
  Harness.cpp
  KnownCasesTest.cpp
  Main.cpp
  PlansTest.cpp
  Reference.cpp
  RulesTest.cpp
  Samples.cpp
  WholeOpTest.cpp)
# The reference rounds after each step, as the rules do.
target_compile_options(histo-execution-tests PRIVATE -ffp-contract=off)
target_link_libraries(histo-execution-tests
  PRIVATE Histo HistoSupport GTest::gtest)
