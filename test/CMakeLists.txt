find_package(Python3 COMPONENTS Interpreter)
find_program(HISTO_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(HISTO_FILECHECK FileCheck
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
find_package(GTest CONFIG QUIET)
if(NOT Python3_FOUND OR NOT HISTO_LIT OR NOT HISTO_FILECHECK OR NOT GTest_FOUND)
  histo_skip("the tests" "one of Python, lit, FileCheck and GoogleTest")
  return()
endif()

find_program(HISTO_PTXAS ptxas)
if(NOT HISTO_PTXAS)
  histo_skip("the tests that assemble PTX" "ptxas")
endif()

add_subdirectory(Simulator)
add_subdirectory(Execution)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-histo
  COMMAND ${HISTO_LIT} -sv --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
add_dependencies(check-histo
  histo-opt histo-compile histo-run histo-execution-tests HistoSimulator)
if(TARGET histo-bench)
  add_dependencies(check-histo histo-bench)
endif()
