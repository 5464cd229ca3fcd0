add_histo_component(HistoPipelines
  Pipelines.cpp
  RegisterDialects.cpp
  USES HistoConversion HistoPlanning HistoTransforms
  MLIR MLIRAffineToStandard MLIRBufferizationPipelines MLIRBufferizationToMemRef
       MLIRBufferizationTransforms MLIRBuiltinToLLVMIRTranslation
       MLIRConvertToLLVMPass MLIRFuncInlinerExtension MLIRFuncToLLVM
       MLIRGPUToLLVMIRTranslation MLIRLinalgTransforms MLIRLLVMToLLVMIRTranslation
       MLIRMemRefTransforms MLIRNVVMToLLVMIRTranslation
       MLIRReconcileUnrealizedCasts MLIRSCFTransforms
       MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms MLIRTransforms)
