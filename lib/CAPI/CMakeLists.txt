add_histo_component(HistoCAPI
  Call.cpp
  Compile.cpp
  Descriptor.cpp
  USES HistoCompiler)
target_include_directories(HistoCAPI PRIVATE ..)
