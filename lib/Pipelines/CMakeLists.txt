add_histo_component(HistoPipelines EXPORTED
  Pipelines.cpp
  DialectHandle.cpp
  RegisterDialects.cpp
  TransformOps.cpp
  USES HistoConversion HistoImport
  MLIR MLIRAffineToStandard MLIRArithValueBoundsOpInterfaceImpl
       MLIRBufferizationPipelines MLIRBufferizationToMemRef
       MLIRBufferizationTransforms MLIRControlFlowTransforms
       MLIRBuiltinToLLVMIRTranslation
       MLIRConvertToLLVMPass MLIRFuncInlinerExtension MLIRFuncToLLVM
       MLIRGPUToLLVMIRTranslation MLIRLinalgTransforms MLIRLLVMToLLVMIRTranslation
       MLIRMemRefTransforms MLIRNVVMToLLVMIRTranslation
       MLIRReconcileUnrealizedCasts MLIRSCFTransforms
       MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms
       MLIRTransformDialect MLIRTransforms)

# With assertions, registering a transform op calls a function that a release build
# of MLIR lacks.
set_source_files_properties(TransformOps.cpp PROPERTIES
  COMPILE_OPTIONS -DNDEBUG SKIP_PRECOMPILE_HEADERS ON)
