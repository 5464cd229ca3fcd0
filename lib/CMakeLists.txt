add_subdirectory(IR)
add_subdirectory(Transforms)
add_subdirectory(Planning)
add_subdirectory(Conversion)
add_subdirectory(Pipelines)
add_subdirectory(Runtime)
add_subdirectory(Compiler)
add_subdirectory(CAPI)
add_subdirectory(Tools)

# One library under the APIs and all the tools.
add_library(Histo SHARED $<TARGET_OBJECTS:HistoCAPI> $<TARGET_OBJECTS:HistoTools>)
set_target_properties(Histo PROPERTIES OUTPUT_NAME histo)
target_link_libraries(Histo PRIVATE HistoCAPI HistoTools PUBLIC HistoRuntime)
target_link_options(Histo PRIVATE
  LINKER:--gc-sections,--as-needed ${HISTO_NO_UNDEFINED})
if(HISTO_STATIC_LLVM)
  # A process may have another LLVM in it, so this one stays hidden.
  target_link_options(Histo PRIVATE -s
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
else()
  set_target_properties(Histo PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
histo_export(Histo Histo HistoTargets)
