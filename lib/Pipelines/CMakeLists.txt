add_histo_component(HistoPipelines EXPORTED
  Pipelines.cpp
  RegisterDialects.cpp
  USES HistoConversion HistoImport
  MLIR MLIRAffineToStandard MLIRArithValueBoundsOpInterfaceImpl
       MLIRBufferizationPipelines MLIRBufferizationToMemRef
       MLIRBufferizationTransforms MLIRControlFlowTransforms
       MLIRBuiltinToLLVMIRTranslation
       MLIRConvertToLLVMPass MLIRFuncInlinerExtension MLIRFuncToLLVM
       MLIRGPUToLLVMIRTranslation MLIRLinalgTransforms MLIRLLVMToLLVMIRTranslation
       MLIRMemRefTransforms MLIRNVVMToLLVMIRTranslation
       MLIRReconcileUnrealizedCasts MLIRSCFTransforms
       MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms MLIRTransforms)
