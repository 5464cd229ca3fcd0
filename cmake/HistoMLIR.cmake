# Finds MLIR 22 and chooses between its shared and its static libraries.

find_package(MLIR CONFIG QUIET HINTS /usr/lib/llvm-22)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "histo needs MLIR 22. Run ./dev build to install it, or pass "
    "-DMLIR_DIR=<prefix>/lib/cmake/mlir to use an existing one.")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# LLVM's Support library, for programs beside libhisto.
add_library(HistoSupport INTERFACE)
# A build's own path among nvcc's flags would keep ccache from sharing its objects.
target_include_directories(HistoSupport SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS}
  $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_BINARY_DIR}/include>)
target_link_options(HistoSupport INTERFACE LINKER:--gc-sections,--as-needed)

if(NOT HISTO_STATIC_LLVM)
  target_link_libraries(HistoSupport INTERFACE LLVM)
  return()
endif()
target_link_libraries(HistoSupport INTERFACE LLVMSupport)

# Packaged MLIR archives name the shared libraries as their dependencies.
# Point them at the archives instead.
llvm_map_components_to_libnames(llvm_archives
  AsmParser BitReader Linker Passes OrcJIT NVPTX nativecodegen ${LLVM_NATIVE_ARCH}AsmParser FrontendOpenMP
  SupportLSP)
list(APPEND llvm_archives $<TARGET_NAME_IF_EXISTS:LLVMPerfJITEvents>)
foreach(library IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(dependencies ${library} INTERFACE_LINK_LIBRARIES)
  if(dependencies)
    list(REMOVE_ITEM dependencies MLIR)
    list(TRANSFORM dependencies REPLACE "^LLVM$" "${llvm_archives}")
    set_target_properties(${library} PROPERTIES
      INTERFACE_LINK_LIBRARIES "${dependencies}")
  endif()
endforeach()
