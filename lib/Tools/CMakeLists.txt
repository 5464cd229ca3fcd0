add_histo_component(HistoTools LIGHT
  Bars.cpp
  CommandLine.cpp
  CompileMain.cpp
  Gpu.cpp
  HostArray.cpp
  Input.cpp
  LspServerMain.cpp
  Npy.cpp
  OptMain.cpp
  Registry.cpp
  RunMain.cpp
  USES HistoExport
  MLIR MLIRLinalgTransformOps MLIRLspServerLib MLIROptLib
       MLIRTensorTilingInterfaceImpl MLIRTransformDialectTransforms)
target_compile_definitions(HistoTools PRIVATE HISTO_VERSION="${PROJECT_VERSION}")
