add_histo_component(HistoExport
  Iree.cpp
  Isolate.cpp
  Model.cpp
  Schedule.cpp
  TopK.cpp
  Xla.cpp
  USES HistoCompiler)
