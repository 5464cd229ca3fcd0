# Only the compiler has assertions. So all builds compile the tests and the
# benchmark alike, and share those objects through ccache.
if(HISTO_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()

# Parsing these took three quarters of the build.
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
add_library(HistoHeaders OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
histo_compile_inside(HistoHeaders)
target_precompile_headers(HistoHeaders PRIVATE
  <histo/IR/HistoOps.h>
  <histo/IR/LoweredOps.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/NVVMDialect.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Matchers.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>)

add_subdirectory(IR)
add_subdirectory(Transforms)
add_subdirectory(Import)
add_subdirectory(Planning)
add_subdirectory(Conversion)
add_subdirectory(Pipelines)
add_subdirectory(Runtime)
add_subdirectory(Compiler)
add_subdirectory(Export)
add_subdirectory(Builder)
add_subdirectory(CAPI)
add_subdirectory(Tools)

# One library under the APIs and all the tools.
add_library(Histo SHARED $<TARGET_OBJECTS:HistoBuilder> $<TARGET_OBJECTS:HistoCAPI>
  $<TARGET_OBJECTS:HistoExport> $<TARGET_OBJECTS:HistoTools>)
set_target_properties(Histo PROPERTIES OUTPUT_NAME histo)
target_link_libraries(Histo PRIVATE HistoCAPI HistoTools PUBLIC HistoRuntime)
target_link_options(Histo PRIVATE
  LINKER:--gc-sections,--as-needed ${HISTO_NO_UNDEFINED})
if(HISTO_STATIC_LLVM)
  target_sources(Histo PRIVATE OlderGlibc.cpp)
  # A process may have another LLVM in it, so this one stays hidden.
  target_link_options(Histo PRIVATE -s
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
else()
  set_target_properties(Histo PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
histo_export(Histo Histo HistoTargets)
