# histo_add_library(<target> <file.mlir> [CHIPS <chip>...] [OPTIONS <flag>...])
#
# A static library with a C function for each public function of the file. What
# links it can include <target>.h. OPTIONS are more flags for histo-compile.
function(histo_add_library target source)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "CHIPS;OPTIONS")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "histo_add_library takes one file, but also got: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(ABSOLUTE_PATH source)
  list(TRANSFORM ARG_CHIPS PREPEND --chip=)
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.histo)
  set(object ${directory}/${target}.o)
  set(header ${directory}/${target}.h)
  file(MAKE_DIRECTORY ${directory})
  foreach(kind IN ITEMS object header)
    add_custom_command(OUTPUT ${${kind}}
      COMMAND Histo::compile ${source} ${ARG_CHIPS} ${ARG_OPTIONS}
              --emit=${kind} -o ${${kind}}
      DEPENDS ${source} Histo::compile
      VERBATIM)
  endforeach()

  add_library(${target} STATIC ${object} ${header})
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX|CUDA)$")
  list(GET languages 0 language)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${target} SYSTEM INTERFACE
    $<BUILD_INTERFACE:${directory}>)
  target_link_libraries(${target} PUBLIC Histo::Runtime m)
endfunction()
