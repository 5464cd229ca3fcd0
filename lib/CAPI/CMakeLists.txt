add_histo_component(HistoCAPI
  Descriptor.cpp
  Histo.cpp
  USES HistoCompiler)
target_include_directories(HistoCAPI PRIVATE ..)
