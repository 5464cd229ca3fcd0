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
add_subdirectory(Fuzz)
if(CMAKE_CUDA_COMPILER)
  add_subdirectory(CUB)
  add_subdirectory(Stress)
endif()

if(HISTO_BUILD_PYTHON)
  get_directory_property(HISTO_PACKAGE_PYTHON DIRECTORY ../python
    DEFINITION Python_EXECUTABLE)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-histo
  COMMAND ${HISTO_LIT} -sv --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
foreach(target IN ITEMS histo-opt histo-compile histo-run histo-lsp-server histo-bench HistoPlugin
    HistoSimulator histo-execution-tests histo-cub-tests histo-stress-tests c-example
    cuda-example binding-example compiler-example
    compiler-example-runner HistoPython)
  if(TARGET ${target})
    add_dependencies(check-histo ${target})
  endif()
endforeach()
