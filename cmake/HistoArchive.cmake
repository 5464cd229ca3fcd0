# The target histo-archive: the tools, the execution tests and the examples, for
# a GPU machine that has no LLVM.

if(NOT HISTO_STATIC_LLVM)
  add_custom_target(histo-archive
    COMMAND ${CMAKE_COMMAND} -E echo
            "histo-archive needs -DHISTO_STATIC_LLVM=ON"
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

set(stage ${PROJECT_BINARY_DIR}/archive/histo)
set(archive ${PROJECT_BINARY_DIR}/histo.tar.xz)
set(programs)
foreach(program histo-opt histo-compile histo-run histo-bench
                histo-execution-tests)
  if(TARGET ${program})
    list(APPEND programs $<TARGET_FILE:${program}>)
  endif()
endforeach()

add_custom_target(histo-archive
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${stage}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${stage}/bin ${stage}/lib
  COMMAND ${CMAKE_COMMAND} -E copy ${programs} ${stage}/bin
  COMMAND ${CMAKE_COMMAND} -E copy
          $<TARGET_FILE:Histo> $<TARGET_FILE:HistoRuntime> ${stage}/lib
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/LICENSE ${stage}
  COMMAND ${CMAKE_COMMAND} -E copy_directory
          ${PROJECT_SOURCE_DIR}/examples ${stage}/examples
  COMMAND tar -I "xz -1 -T0" -cf ${archive} -C ${stage}/.. histo
  COMMENT "Packing ${archive}"
  VERBATIM)
