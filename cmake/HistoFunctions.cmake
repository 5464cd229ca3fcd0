# histo_export(<target> <name> <export set>): installs a target as Histo::<name>,
# and calls it the same in the build tree.
function(histo_export target name set)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(Histo::${name} ALIAS ${target})
  else()
    add_library(Histo::${name} ALIAS ${target})
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  endif()
  if(type STREQUAL "SHARED_LIBRARY")
    # A program that was linked with another release does not load this one.
    set_target_properties(${target} PROPERTIES
      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
  # A wheel would hold a whole copy of the library in place of a link.
  if(SKBUILD)
    set(namelink NAMELINK_SKIP)
  endif()
  if(set)
    install(TARGETS ${target} EXPORT ${set}
      LIBRARY DESTINATION lib ${namelink} ARCHIVE DESTINATION lib RUNTIME DESTINATION bin
      INCLUDES DESTINATION include)
  endif()
endfunction()

# For a target that includes MLIR and histo's private headers.
function(histo_compile_inside target)
  add_dependencies(${target} HistoIncGen)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include
    ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/Conversion)
  target_include_directories(${target} SYSTEM PUBLIC
    "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>"
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
endfunction()

# add_histo_component(Histo<name> <source>... [EXPORTED] [LIGHT]
#                     [USES <histo library>...] [MLIR <MLIR library>...])
# EXPORTED is for those that a host compiler links. A LIGHT one includes little
# of MLIR, and so is built while the precompiled header is.
function(add_histo_component target)
  cmake_parse_arguments(ARG "EXPORTED;LIGHT" "" "USES;MLIR" ${ARGN})
  add_library(${target} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_compile_features(${target} PUBLIC cxx_std_17)
  histo_compile_inside(${target})
  if(NOT ARG_LIGHT)
    target_precompile_headers(${target} REUSE_FROM HistoHeaders)
  endif()
  target_link_libraries(${target} PUBLIC ${ARG_USES})
  set(set "")
  if(HISTO_STATIC_LLVM)
    target_link_libraries(${target} PUBLIC ${ARG_MLIR})
  else()
    target_link_libraries(${target} PUBLIC MLIR LLVM)
    if(ARG_EXPORTED)
      set(set HistoMLIRTargets)
    endif()
  endif()
  string(REGEX REPLACE "^Histo" "" name ${target})
  histo_export(${target} ${name} "${set}")
endfunction()

# Puts a program in the archive, to be run on a GPU, but in no installation.
function(histo_pack_only target)
  install(TARGETS ${target} DESTINATION bin COMPONENT Checks EXCLUDE_FROM_ALL)
endfunction()

# Says that a part of the build is left out, unless everything is required.
function(histo_skip what dependency)
  if(HISTO_REQUIRE_ALL)
    message(FATAL_ERROR "${dependency} is required for ${what}")
  endif()
  message(NOTICE "histo: skipping ${what}: ${dependency} was not found")
endfunction()
