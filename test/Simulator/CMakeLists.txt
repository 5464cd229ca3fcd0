# A stand-in for the CUDA driver, in a folder where nothing finds it by chance.
add_library(HistoSimulator SHARED Driver.cpp Lowering.cpp Machine.cpp)
set_target_properties(HistoSimulator PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(HistoSimulator PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/Compiler ${PROJECT_SOURCE_DIR}/lib/Conversion)
target_link_libraries(HistoSimulator PRIVATE HistoCompiler MLIRExecutionEngine)
target_link_options(HistoSimulator PRIVATE
  LINKER:--gc-sections,--exclude-libs,ALL ${HISTO_NO_UNDEFINED})
