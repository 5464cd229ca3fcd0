add_histo_component(HistoExport
  Iree.cpp
  Isolate.cpp
  Schedule.cpp
  TopK.cpp
  USES HistoCompiler)
