foreach(tool IN ITEMS opt compile lsp-server run)
  add_executable(histo-${tool} histo-${tool}/histo-${tool}.cpp)
  target_link_libraries(histo-${tool} PRIVATE Histo)
  histo_export(histo-${tool} ${tool} HistoTargets)
endforeach()

# A plugin has to share the MLIR of the program that loads it.
if(NOT HISTO_STATIC_LLVM)
  add_library(HistoPlugin MODULE histo-plugin/histo-plugin.cpp)
  set_target_properties(HistoPlugin PROPERTIES PREFIX "")
  target_link_libraries(HistoPlugin PRIVATE HistoPipelines)
  target_link_options(HistoPlugin PRIVATE ${HISTO_NO_UNDEFINED}
    LINKER:--undefined=mlirRegisterHistoPasses)
  install(TARGETS HistoPlugin DESTINATION lib)
endif()

if(HISTO_BUILD_TESTS AND CMAKE_CUDA_COMPILER)
  add_subdirectory(histo-bench)
endif()
