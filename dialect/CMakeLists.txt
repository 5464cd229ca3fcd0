include_directories(${MLIR_INCLUDE_DIRS})
set(generated ../include/histo)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/histo)

set(LLVM_TARGET_DEFINITIONS HistoAttrs.td)
mlir_tablegen(${generated}/HistoDialect.h.inc -gen-dialect-decls)
mlir_tablegen(${generated}/HistoDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(${generated}/HistoEnums.h.inc -gen-enum-decls)
mlir_tablegen(${generated}/HistoEnums.cpp.inc -gen-enum-defs)
mlir_tablegen(${generated}/HistoAttrs.h.inc -gen-attrdef-decls)

set(LLVM_TARGET_DEFINITIONS HistoInterfaces.td)
mlir_tablegen(${generated}/HistoInterfaces.h.inc -gen-op-interface-decls)
mlir_tablegen(${generated}/HistoInterfaces.cpp.inc -gen-op-interface-defs)

function(generate_ops definitions name)
  set(LLVM_TARGET_DEFINITIONS ${definitions})
  mlir_tablegen(${generated}/${name}.h.inc -gen-op-decls)
  mlir_tablegen(${generated}/${name}.cpp.inc -gen-op-defs)
  set(TABLEGEN_OUTPUT ${TABLEGEN_OUTPUT} PARENT_SCOPE)
endfunction()
generate_ops(OrderOps.td HistoOps)
generate_ops(LoweredOps.td LoweredOps)
generate_ops(TransformOps.td TransformOps)
set(LLVM_TARGET_DEFINITIONS TransformOps.td)
mlir_tablegen(transform.md -gen-op-doc)

foreach(stage Import Transform Planning Conversion)
  set(LLVM_TARGET_DEFINITIONS ${stage}Passes.td)
  mlir_tablegen(${generated}/${stage}Passes.h.inc
    -gen-pass-decls -name Histo${stage})
endforeach()

set(LLVM_TARGET_DEFINITIONS Histo.td)
mlir_tablegen(${generated}/HistoAttrs.cpp.inc -gen-attrdef-defs)
mlir_tablegen(ops.md -gen-dialect-doc -dialect=histo)
mlir_tablegen(passes.md -gen-pass-doc)

add_public_tablegen_target(HistoIncGen)

add_custom_target(histo-reference
  COMMAND ${CMAKE_COMMAND} -E copy ops.md passes.md transform.md
          ${PROJECT_SOURCE_DIR}/docs/reference
  DEPENDS HistoIncGen
  COMMENT "Updating docs/reference")
