add_histo_component(HistoCompiler
  AheadOfTime.cpp
  Arguments.cpp
  DeviceChip.cpp
  DiskCache.cpp
  EntryPoints.cpp
  Header.cpp
  HostCode.cpp
  LoadedObject.cpp
  Program.cpp
  Session.cpp
  Signature.cpp
  USES HistoPipelines HistoRuntime
  MLIR MLIRParser)
set_source_files_properties(DiskCache.cpp PROPERTIES
  COMPILE_DEFINITIONS HISTO_VERSION="${PROJECT_VERSION}")
