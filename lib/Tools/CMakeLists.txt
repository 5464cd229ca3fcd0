add_histo_component(HistoTools LIGHT
  Bars.cpp
  CommandLine.cpp
  CompileMain.cpp
  Gpu.cpp
  HostArray.cpp
  Input.cpp
  Npy.cpp
  OptMain.cpp
  RunMain.cpp
  USES HistoExport
  MLIR MLIROptLib)
target_compile_definitions(HistoTools PRIVATE HISTO_VERSION="${PROJECT_VERSION}")
