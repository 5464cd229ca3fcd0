find_package(Python 3.11 REQUIRED
  COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})

# Sets <variable> to the directory of an installed Python package.
function(histo_find_python_package variable name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import ${name}; print(${name}.__path__[0])"
    OUTPUT_VARIABLE directory OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${directory} PARENT_SCOPE)
endfunction()
histo_find_python_package(nanobind_ROOT nanobind)
histo_find_python_package(jaxlib_ROOT jaxlib)
histo_find_python_package(numpy_ROOT numpy)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(HistoPython STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE
  src/Arrays.cpp
  src/Gate.cpp
  src/Interpreter.cpp
  src/Module.cpp
  src/Plan.cpp
  src/Program.cpp
  src/Recording.cpp
  src/Requests.cpp
  src/Runner.cpp
  src/Torch.cpp
  src/Xla.cpp)
target_include_directories(HistoPython SYSTEM PRIVATE
  ${jaxlib_ROOT}/include ${numpy_ROOT}/_core/include)
target_compile_definitions(HistoPython PRIVATE HISTO_VERSION="${PROJECT_VERSION}")
target_link_libraries(HistoPython PRIVATE Histo)
set_target_properties(HistoPython PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY histo INSTALL_RPATH $ORIGIN/lib)

# With these links, this directory of the build is a path to import from.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} histo/*)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/histo)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()
# This is how PyTorch finds the backend there.
file(CONFIGURE OUTPUT histo_mlir.dist-info/METADATA
  CONTENT "Name: histo-mlir\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT histo_mlir.dist-info/entry_points.txt
  CONTENT "[torch_dynamo_backends]\nhisto = histo._pytorch.switches.backend:compile\n")

# In a wheel, the package's directory is the prefix of a whole installation.
install(TARGETS HistoPython LIBRARY DESTINATION . COMPONENT Python EXCLUDE_FROM_ALL)
